; RUN: hone opt -S --validate -passes=loop-simplify %s | FileCheck %s
; RUN: hone opt -S --validate -passes=break-crit-edges %s | FileCheck %s --check-prefix=EDGES

declare i1 @more()
declare void @work()
declare i32 @personality(...)

; The hints move to the one new latch.
; CHECK-LABEL: @all_three(
; CHECK:       loop.preheader:
; CHECK-NEXT:    br label %loop
; CHECK:         br i1 %again, label %loop.backedge, label %second{{$}}
; CHECK:       loop.backedge:
; CHECK:         br label %loop, !llvm.loop
; CHECK:       exit.loopexit:
; CHECK-NEXT:    br label %exit
; EDGES-LABEL: @all_three(
; EDGES:         br i1 %enter, label %entry.loop_crit_edge, label %entry.exit_crit_edge
define i32 @all_three(i1 %enter) {
entry:
  br i1 %enter, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ 7, %second ]
  %next = add i32 %i, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %second, !llvm.loop !0
second:
  %once.more = call i1 @more()
  br i1 %once.more, label %loop, label %exit
exit:
  %result = phi i32 [ -1, %entry ], [ %i, %second ]
  ret i32 %result
}

; %row keeps its value on one back edge, so that edge makes an inner loop.
; CHECK-LABEL: @shared_header(
; CHECK:       loop.outer:
; CHECK-NEXT:    %row.ph = phi i32
; CHECK:       loop:
; CHECK-NOT:     phi
; CHECK:         br i1 %stay, label %loop, label %advance
; CHECK:         br i1 %go.on, label %loop.outer, label %exit
define i32 @shared_header() {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %row, %loop ], [ %next, %advance ]
  %stay = call i1 @more()
  br i1 %stay, label %loop, label %advance
advance:
  %next = add i32 %row, 1
  %go.on = call i1 @more()
  br i1 %go.on, label %loop, label %exit
exit:
  ret i32 %row
}

; CHECK-LABEL: @shared_landing_pad(
; CHECK-DAG:   pad.loopexit:
; CHECK-DAG:   pad.loopexit.split-lp:
; CHECK:       pad:
; CHECK-NEXT:    %caught = phi { ptr, i32 }
; EDGES-LABEL: @shared_landing_pad(
; EDGES-NOT:     pad_crit_edge
define void @shared_landing_pad() personality ptr @personality {
entry:
  invoke void @work() to label %loop unwind label %pad
loop:
  invoke void @work() to label %loop unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; An edge out of an indirectbr cannot be split.
; CHECK-LABEL: @computed_entry(
; CHECK-NOT:     preheader
; CHECK:         ret void
define void @computed_entry(i1 %which) {
entry:
  %where = select i1 %which, ptr blockaddress(@computed_entry, %loop), ptr blockaddress(@computed_entry, %exit)
  indirectbr ptr %where, [label %loop, label %exit]
loop:
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
