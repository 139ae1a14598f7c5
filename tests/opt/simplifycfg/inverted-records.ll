; RUN: hone opt -S -passes=simplifycfg %s | FileCheck %s
; RUN: hone opt -S -passes=instcombine %s | FileCheck %s

declare void @effect()

; The comparison is inverted for the sake of its branch, so it is no longer the variable's value.
; CHECK:      icmp eq i32 %x, %y
; CHECK-NEXT: #dbg_value(i1 poison,
define void @inverted(i32 %x, i32 %y, i1 %other) !dbg !3 {
  %differ = icmp ne i32 %x, %y
    #dbg_value(i1 %differ, !4, !DIExpression(), !5)
  br i1 %differ, label %second, label %act
second:
  br i1 %other, label %act, label %done
act:
  call void @effect()
  br label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "inverted.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "inverted", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "differ", scope: !3)
!5 = !DILocation(line: 2, scope: !3)
