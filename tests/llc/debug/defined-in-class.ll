; A method may be defined inside its class, with no declaration.
; RUN: hone llc -filetype=obj %s -o %t.o 2>&1 | count 0
; RUN: llvm-dwarfdump --verify --quiet %t.o
; RUN: llvm-dwarfdump %t.o | FileCheck %s

; CHECK:      DW_TAG_structure_type
; CHECK-NOT:  NULL
; CHECK:        DW_TAG_subprogram
; CHECK-DAG:      DW_AT_name ("first")
; CHECK-DAG:      DW_AT_low_pc

; Linking leaves one class for the methods of two units.
; RUN: sed 's/first/second/g' %s > %t.second.ll
; RUN: hone link %s %t.second.ll -o %t.bc
; RUN: hone llc -filetype=obj %t.bc -o %t.o
; RUN: llvm-dwarfdump --verify --quiet %t.o
; RUN: llvm-symbolizer --obj=%t.o 0 16 | FileCheck %s --check-prefix=LINKED

; LINKED: first.d:3
; LINKED: second.d:3

define void @first() !dbg !4 {
  ret void, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_D, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "first.d", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", size: 8, identifier: "S4Pair")
!4 = distinct !DISubprogram(name: "first", scope: !3, file: !1, line: 3, type: !5, scopeLine: 3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null})
!6 = !DILocation(line: 3, scope: !4)
