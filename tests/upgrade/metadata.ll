; RUN: hone opt -S %s | FileCheck %s
; Debug info of another version is dropped.
; RUN: sed 's/Version", i32 3/Version", i32 2/' %s | hone opt -S | FileCheck %s --check-prefix=OLD --implicit-check-not=dbg

; CHECK-LABEL: define void @records(i32 %x, ptr readonly captures(none) %p)
; CHECK-NEXT:    #dbg_declare(ptr %p, [[VARIABLE:![0-9]+]], !DIExpression(),
; CHECK-NEXT:    #dbg_value(i32 7, [[VARIABLE]], !DIExpression(),
; CHECK-NEXT:    #dbg_value(!DIArgList(i32 %x, i32 1), [[VARIABLE]],
; CHECK-NEXT:    #dbg_value(ptr %p, [[VARIABLE]], !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 0, 8),
; CHECK-NEXT:    %loaded = load i32, ptr %p, align 4, !tbaa [[TAG:![0-9]+]]
; CHECK-NEXT:    #dbg_label(
; OLD-LABEL:   define void @records(
; OLD:           br label %loop, !llvm.loop [[LOOP:![0-9]+]]
; OLD:         [[LOOP]] = distinct !{[[LOOP]], !{{[0-9]+}}}
define void @records(i32 %x, ptr nocapture readonly %p) argmemonly readonly !dbg !3 {
  call void @llvm.dbg.declare(metadata ptr %p, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata i32 7, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 1), metadata !4, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus)), !dbg !5
  call void @llvm.dbg.addr(metadata ptr %p, metadata !4, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 8)), !dbg !5
  %loaded = load i32, ptr %p, !tbaa !7
  call void @llvm.dbg.label(metadata !6), !dbg !5
  br label %loop
loop:
  br label %loop, !llvm.loop !8
}

; CHECK-NOT: declare
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)

; CHECK: attributes #0 = { memory(argmem: read) }
; CHECK: !{i32 8, !"PIC Level", i32 2}
; CHECK: [[TAG]] = !{[[TYPE:![0-9]+]], [[TYPE]], i64 0}
; CHECK: [[TYPE]] = !{!"int",
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !{i32 7, !"PIC Level", i32 2}
!3 = distinct !DISubprogram(name: "records", spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILabel(scope: !3, name: "top", file: null, line: 1)
!7 = !{!"int", !{!"root"}}
!8 = distinct !{!8, !5, !{!"llvm.loop.mustprogress"}}
