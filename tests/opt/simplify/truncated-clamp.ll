; RUN: hone opt -S --validate -passes=instcombine %s | FileCheck %s

; CHECK-LABEL: @saturates(
; CHECK-NEXT:    [[SUM:%.+]] = call i16 @llvm.sadd.sat.i16(i16 %a, i16 %b)
; CHECK-NEXT:    ret i16 [[SUM]]
define i16 @saturates(i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %sum = add nsw i32 %x, %y
  %is_high = icmp sgt i32 %sum, 32767
  %raised = call i32 @llvm.smax.i32(i32 %sum, i32 -32768)
  %narrow = trunc i32 %raised to i16
  %result = select i1 %is_high, i16 32767, i16 %narrow
  ret i16 %result
}

; What stands in for a high value is not the bound, so this is no minimum.
; CHECK-LABEL: @marks_overflow(
; CHECK:         select
define i16 @marks_overflow(i32 %x) {
  %is_high = icmp sgt i32 %x, 32767
  %raised = call i32 @llvm.smax.i32(i32 %x, i32 -32768)
  %narrow = trunc i32 %raised to i16
  %result = select i1 %is_high, i16 7, i16 %narrow
  ret i16 %result
}
