; RUN: hone opt -S -verify-each -passes=licm %s | FileCheck %s

declare void @may_longjmp() nounwind
declare void @returns() nounwind willreturn

; After a longjmp the caller must find the count so far.
; CHECK-LABEL: @counts_until_longjmp(
; CHECK:         store i32
; CHECK-NEXT:    call void @may_longjmp()
define void @counts_until_longjmp(ptr noalias %count) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  call void @may_longjmp()
  %more = icmp ult i32 %new, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @counts_to_the_end(
; CHECK:       done:
; CHECK:         store i32
define void @counts_to_the_end(ptr noalias %count) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  call void @returns()
  %more = icmp ult i32 %new, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
