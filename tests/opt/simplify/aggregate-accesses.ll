; RUN: hone opt -S -passes=instcombine --validate %s | FileCheck %s
; RUN: hone opt -S -O2 --validate %s | FileCheck %s --check-prefix=O2
target triple = "x86_64-unknown-linux-gnu"

%complex = type { double, double }

; CHECK-LABEL: @copies_members(
; CHECK:         [[FLAG:%.+]] = load i8, ptr %from, align 16, !tbaa
; CHECK:         [[NUMBER:%.+]] = load i32, ptr %{{.+}}, align 4, !tbaa
; CHECK:         store i8 [[FLAG]], ptr %to, align 1
; CHECK:         store i32 [[NUMBER]], ptr %{{.+}}, align 1
define void @copies_members(ptr %to, ptr %from) {
  %whole = load { i8, [1 x i32] }, ptr %from, align 16, !tbaa !{!0, !0, i64 0}
  store { i8, [1 x i32] } %whole, ptr %to, align 1
  ret void
}

; CHECK-LABEL: @defines_empty_members(
; CHECK:         insertvalue { {}, i8 } { {} zeroinitializer, i8 poison }, i8
; CHECK:         call void @take({} noundef zeroinitializer,
declare void @take({}, { {}, i8 })
define void @defines_empty_members(ptr %from) {
  %empty = load {}, ptr %from
  %mixed = load { {}, i8 }, ptr %from
  call void @take({} noundef %empty, { {}, i8 } noundef %mixed)
  ret void
}

; CHECK-LABEL: @keeps_volatile_and_large(
; CHECK-NEXT:    load volatile %complex
; CHECK-NEXT:    store volatile %complex
; CHECK-NEXT:    load [9 x i8]
; CHECK-NEXT:    store [9 x i8]
define void @keeps_volatile_and_large(ptr %to, ptr %from) {
  %z = load volatile %complex, ptr %from
  store volatile %complex %z, ptr %to
  %bytes = load [9 x i8], ptr %from
  store [9 x i8] %bytes, ptr %to
  ret void
}

; The members' stores come between these two, though they are new.
; O2-LABEL: @still_overwrites(
; O2-NOT:     ret i32 1
define i32 @still_overwrites(ptr %p, ptr %q, { i32, i32 } %pair) {
  store i32 1, ptr %p
  store { i32, i32 } %pair, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

; O2-LABEL: @scales(
; O2:         fmul <{{[0-9]+}} x double>
define void @scales(ptr noalias %to, ptr noalias %from, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr %complex, ptr %from, i64 %i
  %z = load %complex, ptr %source
  %real = extractvalue %complex %z, 0
  %imaginary = extractvalue %complex %z, 1
  %real3 = fmul double %real, 3.0
  %imaginary3 = fmul double %imaginary, 3.0
  %half = insertvalue %complex undef, double %real3, 0
  %scaled = insertvalue %complex %half, double %imaginary3, 1
  %target = getelementptr %complex, ptr %to, i64 %i
  store %complex %scaled, ptr %target
  %next = add nuw nsw i64 %i, 1
  %is_done = icmp eq i64 %next, %n
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

!0 = !{!"record", !{!"root"}, i64 0}
