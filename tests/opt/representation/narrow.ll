; RUN: hone opt -S --validate -passes=infer-repr %s | FileCheck %s
target datalayout = "n8:16:32:64"

; CHECK-LABEL: @low_half(
; CHECK:         %x = phi i64 [ %seed, %entry ]
; CHECK-NEXT:    %product = mul i64 %x, 5
; CHECK-NOT:     i128
; CHECK:         ret i64
define i64 @low_half(i64 %seed) {
entry:
  %start = zext i64 %seed to i128
  br label %loop
loop:
  %x = phi i128 [ %start, %entry ], [ %next, %loop ]
  %product = mul nuw i128 %x, 5
  %next = add i128 %product, 1
  %low = trunc i128 %next to i64
  %again = icmp slt i64 %low, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %low
}

; The caller sees the high bits.
; CHECK-LABEL: @both_halves(
; CHECK:         phi i128
define i128 @both_halves(i64 %seed) {
entry:
  %start = zext i64 %seed to i128
  br label %loop
loop:
  %x = phi i128 [ %start, %entry ], [ %next, %loop ]
  %next = mul i128 %x, 5
  %low = trunc i128 %next to i64
  %again = icmp slt i64 %low, 0
  br i1 %again, label %loop, label %done
done:
  ret i128 %next
}
