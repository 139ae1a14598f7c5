; Code after a loop uses a `noalias` scope that the loop declares. Whatever becomes of that loop, the scope is a new one
; in each turn of the loop around it.
; RUN: hone opt -S -passes=loop-unroll-full,licm %s | FileCheck %s --check-prefix=STAYS
; RUN: hone opt -S -passes=loop-deletion,licm %s | FileCheck %s --check-prefix=STAYS
; RUN: hone opt -S -passes=loop-vectorize,simplifycfg,licm -force-vector-width=2 -force-vector-interleave=1 %s \
; RUN:   | FileCheck %s --check-prefix=STAYS
; RUN: hone opt -S -passes=loop-unroll-full,loop-unroll -unroll-count=2 %s | FileCheck %s --check-prefix=RENEWED

declare i1 @again() nounwind willreturn memory(inaccessiblemem: readwrite)

; The second turn may read through %p what the first wrote through %q.
; STAYS:       entry:
; STAYS-NOT:     load
; STAYS:       outer:
; STAYS:         load i32, ptr %p

; RENEWED:       load i32, ptr %p, {{.*}}!alias.scope [[FIRST:![0-9]+]]
; RENEWED-NOT:   !alias.scope [[FIRST]]
; RENEWED:       ret i32
define i32 @read_in_next_turn(ptr align 4 dereferenceable(4) %p, ptr %q) {
entry:
  br label %outer
outer:
  %turn = phi i32 [ 0, %entry ], [ %turn.next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %latch ]
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %i.next, %inner ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 2
  br i1 %more, label %inner, label %choose
choose:
  %is.first = icmp eq i32 %turn, 0
  br i1 %is.first, label %write, label %read
write:
  store i32 7, ptr %q, !noalias !0
  br label %latch
read:
  %seen = load i32, ptr %p, !alias.scope !0
  br label %latch
latch:
  %sum.next = phi i32 [ %sum, %write ], [ %seen, %read ]
  %turn.next = add i32 %turn, 1
  %again = call i1 @again()
  br i1 %again, label %outer, label %exit
exit:
  ret i32 %sum.next
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
