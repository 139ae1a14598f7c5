; RUN: hone opt -S --validate -passes=lower-switch %s | FileCheck %s --implicit-check-not='switch i'

; CHECK-LABEL: @runs(
; CHECK:         icmp slt i8 %x, 1
; CHECK:         icmp slt i8 %x, 4
define i8 @runs(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 2, label %low
                              i8 -128, label %high
                              i8 1, label %low
                              i8 3, label %low
                              i8 9, label %join
                              i8 4, label %high ]
low:
  br label %join
high:
  %seen = phi i8 [ %x, %entry ], [ %x, %entry ]
  br label %join
join:
  %result = phi i8 [ 0, %entry ], [ 0, %entry ], [ 1, %low ], [ %seen, %high ]
  ret i8 %result
}

; No other value can come, so one test is enough.
; CHECK-LABEL: @exhaustive(
; CHECK:         icmp slt i128
; CHECK-NOT:     icmp
define i1 @exhaustive(i128 %x) {
entry:
  switch i128 %x, label %never [ i128 -5, label %no
                                 i128 18446744073709551616, label %yes ]
no:
  ret i1 false
yes:
  ret i1 true
never:
  unreachable
}
