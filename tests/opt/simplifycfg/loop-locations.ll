; With -g, a loop that has no hints still has !llvm.loop, for its source range. That must not keep a block alive.
; RUN: hone opt -S -passes=simplifycfg %s | FileCheck %s

; CHECK-LABEL: @only_locations(
; CHECK-NOT:   again:
; CHECK:       br i1 %c, label %inner, label %outer, !llvm.loop ![[HINTS:[0-9]+]]
define void @only_locations(ptr %p) !dbg !3 {
entry:
  br label %outer
outer:
  store volatile i32 0, ptr %p
  br label %inner
inner:
  %c = load volatile i1, ptr %p
  br i1 %c, label %inner, label %again, !llvm.loop !5
again:
  br label %outer, !llvm.loop !7
}

; Two lists of real hints cannot share one branch.
; CHECK-LABEL: @real_hints(
; CHECK:       again:
define void @real_hints(ptr %p) {
entry:
  br label %outer
outer:
  store volatile i32 0, ptr %p
  br label %inner
inner:
  %c = load volatile i1, ptr %p
  br i1 %c, label %inner, label %again, !llvm.loop !8
again:
  br label %outer, !llvm.loop !9
}

; CHECK: ![[HINTS]] = distinct !{![[HINTS]], ![[HINT:[0-9]+]]}
; CHECK: ![[HINT]] = !{!"llvm.loop.unroll.disable"}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "loops.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "only_locations", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.unroll.disable"}
!7 = distinct !{!7, !4}
!8 = distinct !{!8, !6}
!9 = distinct !{!9, !6}
