; RUN: hone opt -S -verify-each -passes=simplify %s | FileCheck %s

; The cycle has two entries, so it is not seen to be dead. Its phis fold, and %next comes to use itself.
; CHECK-LABEL: @uses_itself(
; CHECK-NEXT:  entry:
; CHECK-NOT:     add
; CHECK:         ret i32 0
define i32 @uses_itself() {
entry:
  br i1 true, label %exit, label %dead
exit:
  ret i32 0
dead:
  br i1 false, label %second, label %first
first:
  %x = phi i32 [ %next, %second ], [ 0, %dead ]
  br label %second
second:
  %y = phi i32 [ %x, %first ], [ 5, %dead ]
  %next = add i32 %y, -1
  %test = icmp sge i32 %next, 0
  %unused = and i1 false, %test
  br label %first
}
