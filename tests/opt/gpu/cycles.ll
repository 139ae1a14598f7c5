; RUN: hone opt -S --validate -verify-each -passes=fix-irreducible %s | FileCheck %s --check-prefix=FIX
; RUN: hone opt -S --validate -verify-each -passes=unify-loop-exits %s | FileCheck %s --check-prefix=UNIFY

; FIX-LABEL: @two_entries(
; FIX:         br label %irr.guard
; FIX:       irr.guard:
; FIX:         br i1 %Guard, label %a, label %b
define i8 @two_entries(i1 %c, i8 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i8 [ 0, %entry ], [ %y1, %b ]
  %x1 = add i8 %x, 1
  br label %b
b:
  %y = phi i8 [ 5, %entry ], [ %x1, %a ]
  %y1 = add i8 %y, 2
  %more = icmp ult i8 %y1, %n
  br i1 %more, label %a, label %exit
exit:
  ret i8 %y1
}

; A natural loop has one entry already.
; FIX-LABEL:   @two_exits(
; FIX-NOT:     guard
; UNIFY-LABEL: @two_exits(
; UNIFY:         br i1 %found, label %loop.exit.guard, label %latch
; UNIFY:         br i1 %more, label %header, label %loop.exit.guard
; UNIFY:         br i1 %Guard, label %hit, label %miss
define i8 @two_exits(i8 %n, i8 %key) {
entry:
  br label %header
header:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i8 %i, %key
  br i1 %found, label %hit, label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %header, label %miss
hit:
  ret i8 %i
miss:
  ret i8 %next
}

; Two edges out, but to one block.
; UNIFY-LABEL: @one_exit(
; UNIFY-NOT:   guard
define void @one_exit(i1 %a, i1 %b) {
entry:
  br label %header
header:
  br i1 %a, label %exit, label %latch
latch:
  br i1 %b, label %header, label %exit
exit:
  ret void
}
