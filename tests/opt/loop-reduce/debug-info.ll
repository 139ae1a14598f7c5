; RUN: hone opt -S -passes=loop-reduce %s | FileCheck %s

declare void @use()

; The counter now runs down from 9, and a debugger computes the old one from it.
; CHECK: %lsr.iv = phi i64 [ 9, %entry ]
; CHECK: #dbg_value(i64 %lsr.iv, !{{[0-9]+}}, !DIExpression({{.*}}DW_OP_stack_value)
define void @count() !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
    #dbg_value(i64 %i, !4, !DIExpression(), !5)
  call void @use()
  %i.next = add i64 %i, 1
  %more = icmp ne i64 %i.next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "count.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "count", file: !1, type: !6, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "i", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DISubroutineType(types: !{})
