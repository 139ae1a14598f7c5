; RUN: hone opt -S --validate -passes=tailcallelim %s | FileCheck %s

declare void @keep(ptr)
declare void @look(ptr captures(none))
declare void @other()
declare i32 @setjmp(ptr) returns_twice

; A callee may reach the variable when it is given it, and once it has been kept.
; CHECK-LABEL: @marks(
; CHECK:         {{^}}  call void @look
; CHECK-NEXT:    tail call void @other
; CHECK-NEXT:    {{^}}  call void @keep
; CHECK-NEXT:    {{^}}  call void @other
define void @marks() {
  %variable = alloca i32
  call void @look(ptr %variable)
  call void @other()
  call void @keep(ptr %variable)
  call void @other()
  ret void
}

; A longjmp needs the frame.
; CHECK-LABEL: @returns_twice(
; CHECK-NOT:     tail call
define void @returns_twice(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  call void @other()
  ret void
}

; CHECK-LABEL: @factorial(
; CHECK:         %accumulator.tr = phi i8 [ 1, %entry ]
; CHECK-NOT:     call
; CHECK:         mul i8 %accumulator.tr, %n.tr
define i8 @factorial(i8 %n) {
entry:
  %is_last = icmp eq i8 %n, 0
  br i1 %is_last, label %done, label %recurse
recurse:
  %less = sub i8 %n, 1
  %rest = call i8 @factorial(i8 %less)
  %product = mul nsw i8 %n, %rest
  br label %done
done:
  %result = phi i8 [ 1, %entry ], [ %product, %recurse ]
  ret i8 %result
}

; The outermost call decides the result.
; CHECK-LABEL: @ignores_result(
; CHECK-NOT:     call i8
; CHECK:         ret i8
define i8 @ignores_result(i8 %n) {
entry:
  %is_last = icmp ult i8 %n, 2
  br i1 %is_last, label %done, label %recurse
recurse:
  %half = lshr i8 %n, 1
  call i8 @ignores_result(i8 %half)
  ret i8 %n
done:
  ret i8 77
}

; Subtraction cannot be regrouped, and the store must follow the inner calls.
; CHECK-LABEL: @work_is_left(
; CHECK-COUNT-2: call i8 @work_is_left
define i8 @work_is_left(i8 %n, ptr %p) {
entry:
  %half = lshr i8 %n, 1
  switch i8 %n, label %subtract [ i8 0, label %done
                                  i8 1, label %write ]
subtract:
  %rest = call i8 @work_is_left(i8 %half, ptr %p)
  %difference = sub i8 %n, %rest
  ret i8 %difference
write:
  %last = call i8 @work_is_left(i8 %half, ptr %p)
  store i8 %n, ptr %p
  ret i8 %last
done:
  ret i8 0
}

; The list points into the frame, wherever the list itself is.
; CHECK-LABEL: @variable_arguments(
; CHECK-NOT:     tail
; CHECK:         ret void
define void @variable_arguments(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list)
  call void @keep(ptr %list)
  ret void
}
