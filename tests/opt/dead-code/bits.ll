; RUN: hone opt -S --validate -passes=bdce %s | FileCheck %s

; The shift fills only high bits. Once they change, the addition may overflow where it did not.
; CHECK-LABEL: @high_bits(
; CHECK-NEXT:    %high = shl i32 0, 8
; CHECK:         %sum = add i32 %both, %y
define i8 @high_bits(i32 %x, i32 %y) {
  %square = mul i32 %x, %x
  %high = shl i32 %square, 8
  %both = or i32 %y, %high
  %sum = add nsw i32 %both, %y
  %low = trunc i32 %sum to i8
  ret i8 %low
}

; CHECK-LABEL: @through_phi(
; CHECK:         zext i8 %x
; CHECK-NOT:     and
define i8 @through_phi(i8 %x) {
entry:
  %wide = sext i8 %x to i32
  br label %loop
loop:
  %n = phi i32 [ %wide, %entry ], [ %masked, %loop ]
  %next = add i32 %n, 3
  %masked = and i32 %next, 65535
  %low = trunc i32 %masked to i8
  %again = icmp ugt i8 %low, 9
  br i1 %again, label %loop, label %done
done:
  ret i8 %low
}

; A shift right brings the sign's copies down.
; CHECK-LABEL: @sign_is_read(
; CHECK-NEXT:    sext
define i8 @sign_is_read(i8 %x) {
  %wide = sext i8 %x to i32
  %down = lshr i32 %wide, 1
  %low = trunc i32 %down to i8
  ret i8 %low
}
