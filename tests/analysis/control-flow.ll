; RUN: hone opt -disable-output -passes='print<domtree>,print<postdomtree>,print<domfrontier>,print<loops>' %s 2>&1 \
; RUN:   | FileCheck %s

; CHECK-LABEL: DominatorTree for function: nest
; CHECK-NEXT:  [1] %entry
; CHECK-NEXT:    [2] %outer
; CHECK-NEXT:      [3] %inner
; CHECK-NEXT:        [4] %latch
; CHECK-NEXT:      [3] %exit
; CHECK-NEXT:  Roots: %entry
; CHECK-LABEL: PostDominatorTree for function: nest
; CHECK-NEXT:  [1] <<exit node>>
; CHECK-NEXT:    [2] %exit
; CHECK-NEXT:      [3] %outer
; CHECK-LABEL: DominanceFrontier for function: nest
; CHECK:       %inner is: %outer %inner
; CHECK-LABEL: Loop info for function 'nest':
; CHECK-NEXT:  Loop at depth 1 containing: %outer<header><exiting>,%inner,%latch<latch>
; CHECK-NEXT:    Loop at depth 2 containing: %inner<header><latch><exiting>
define void @nest(i1 %c) {
entry:
  br label %outer
outer:
  br i1 %c, label %inner, label %exit
inner:
  br i1 %c, label %inner, label %latch
latch:
  br label %outer
exit:
  ret void
}

; Neither entry of the cycle dominates the other, so it is no loop. It never ends, so it gets a root of its own.
; CHECK-LABEL: DominatorTree for function: two_entries
; CHECK-NEXT:  [1] %entry
; CHECK-NEXT:    [2] %{{left|right}}
; CHECK-NEXT:    [2] %{{left|right}}
; CHECK-LABEL: PostDominatorTree for function: two_entries
; CHECK:       Roots: %{{left|right}}
; CHECK-LABEL: Loop info for function 'two_entries':
; CHECK-NEXT:  Has irreducible control flow
define void @two_entries(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br label %left
}
