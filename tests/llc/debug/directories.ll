; RUN: hone llc -filetype=obj %s -o - | llvm-dwarfdump --debug-line - | FileCheck %s
; RUN: sed 's/Version", i32 4/Version", i32 5/' %s | hone llc -filetype=obj -o - | llvm-dwarfdump --debug-line - | FileCheck %s

; CHECK:      include_directories[  1] = "/library"
; CHECK-NEXT: file_names
; CHECK-NEXT:   name: "main.zig"
; CHECK-NEXT:   dir_index: 0
; CHECK:        name: "first.zig"
; CHECK-NEXT:   dir_index: 1
; CHECK:        name: "second.zig"
; CHECK-NEXT:   dir_index: 1

target triple = "x86_64-unknown-linux-gnu"

define void @first() !dbg !3 {
  ret void, !dbg !DILocation(line: 2, scope: !3)
}

define void @second() !dbg !4 {
  ret void, !dbg !DILocation(line: 2, scope: !4)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !DIFile(filename: "main.zig", directory: "/project"), emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !{i32 7, !"Dwarf Version", i32 4}
!3 = distinct !DISubprogram(name: "first", file: !DIFile(filename: "first.zig", directory: "/library"), line: 1, type: !5, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "second", file: !DIFile(filename: "second.zig", directory: "/library"), line: 1, type: !5, unit: !0, spFlags: DISPFlagDefinition)
!5 = !DISubroutineType(types: !{null})
