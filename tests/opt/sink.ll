; RUN: hone opt -S --validate -passes=sink %s | FileCheck %s

; The store may change what the second load reads, and the loop would repeat the division.
; CHECK-LABEL: @sinks(
; CHECK:         %overwritten = load
; CHECK:         %repeated = udiv
; CHECK:       used:
; CHECK-NEXT:    %safe = load
; CHECK-NEXT:    %product = mul
define i32 @sinks(ptr noalias %p, ptr %q, i32 %n, i1 %c) {
entry:
  %safe = load i32, ptr %p
  %overwritten = load i32, ptr %q
  %product = mul i32 %safe, %overwritten
  %repeated = udiv i32 %n, 3
  store i32 0, ptr %q
  br i1 %c, label %used, label %loop
used:
  ret i32 %product
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %repeated
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}
