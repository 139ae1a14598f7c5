; RUN: hone opt -S -passes=sroa %s | opt -S | FileCheck %s

; Each field becomes a fragment, with a record at each write and phi. The padding is no part of any.
; CHECK-LABEL: @fields(
; CHECK-NOT:     #dbg_declare
; CHECK:         #dbg_value(i64 %a, [[PAIR:![0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 64),
; CHECK-NEXT:    #dbg_value(i32 1, [[PAIR]], !DIExpression(DW_OP_LLVM_fragment, 64, 32),
; CHECK:         #dbg_value(i32 2, [[PAIR]], !DIExpression(DW_OP_LLVM_fragment, 64, 32),
; CHECK:         [[MERGED:%.+]] = phi i32
; CHECK-NEXT:    #dbg_value(i32 [[MERGED]], [[PAIR]], !DIExpression(DW_OP_LLVM_fragment, 64, 32),
; CHECK-NOT:     #dbg_declare
define { i64, i32 } @fields(i1 %c, i64 %a) !dbg !3 {
entry:
  %pair = alloca { i64, i32 }, align 8
    #dbg_declare(ptr %pair, !5, !DIExpression(), !7)
  %second = getelementptr i8, ptr %pair, i64 8
  store i64 %a, ptr %pair
  store i32 1, ptr %second
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %second
  br label %join
join:
  %v = load { i64, i32 }, ptr %pair
  ret { i64, i32 } %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "fields.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "fields", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "pair", scope: !3, file: !1, type: !6)
!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", size: 128)
!7 = !DILocation(line: 2, scope: !3)
