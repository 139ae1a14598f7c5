; What is only named like an intrinsic gets in the way of nothing.
; RUN: hone opt -S -verify-each -passes=inline %s | hone opt -S | FileCheck %s
; RUN: echo 'define void @copy(ptr %%p) { call void @llvm.memcpy(ptr %%p, ptr null, i64 0, i1 0) ret void }' > %t.ll
; RUN: hone link -S %s %t.ll | grep 'call void @llvm.memcpy.p0.p0.i64('

; LLVM 22 writes the first of these, which is kept.
; CHECK:       declare void @llvm.lifetime.start.i64(i64)
; CHECK-LABEL: @caller(
; CHECK:       call void @llvm.memcpy.p0.p0.i64(
; CHECK:       #dbg_value(
; CHECK:       call void @llvm.dbg.unheard.of()
declare void @llvm.lifetime.start.i64(i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i64)
declare void @llvm.dbg.unheard.of()

define internal void @changes_its_copy(ptr byval([8 x i64]) %copy) {
  store volatile i64 1, ptr %copy
  ret void
}

define void @caller(ptr %original) !dbg !2 {
  call void @changes_its_copy(ptr byval([8 x i64]) %original), !dbg !3
    #dbg_value(i32 7, !DILocalVariable(name: "v", scope: !2), !DIExpression(), !3)
  call void @llvm.dbg.unheard.of()
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DISubprogram(name: "caller", spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocation(line: 1, scope: !2)
