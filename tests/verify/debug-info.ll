; RUN: %python %S/Inputs/break_rules.py %s

@counter = global i32 0, !dbg !9

define void @callee() !dbg !12 {
; DROP !12 => !4 ==> same !dbg
  ret void
}

define void @caller(i32 %x, ptr %p) !dbg !4 {
    #dbg_value(i32 %x, !6, !DIExpression(), !8)
    ; DROP !8 => !DILocation(line: 1, scope: !12, inlinedAt: !8) ==> different functions
    ; DROP () => (DW_OP_LLVM_fragment, 16, 32) ==> proper part
    ; DROP () => (DW_OP_stack_value, DW_OP_deref) ==> only a fragment
    ; DROP () => (DW_OP_plus_uconst) ==> lacks its arguments
    ; DROP () => (DW_OP_LLVM_entry_value, 1) ==> swiftasync
    ; DROP !6 => !7 ==> DILocalVariable is needed
    #dbg_declare(ptr %p, !13, !DIExpression(), !8)
    ; DROP ptr %p => float 0.0 ==> takes an address
  call void @callee(), !dbg !8
  ; DROP , !dbg !8 => ==> needs a location
  ; DROP !8 => !DILocation(line: 1, scope: !12) ==> another function
  ; BREAK !8 => !8, !note !{!8} ==> can hold a location
  ret void
}

!llvm.dbg.cu = !{!0}
; DROP !0 => !0, !1 ==> must list compile units
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug, globals: !{!9})
; DROP !{!9} => !{!10} ==> globals
!1 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
; DROP 0f" => " ==> wrong length
; DROP 0f" => 0g" ==> hexadecimal
!2 = !{i32 2, !"Debug Info Version", i32 3}
; DROP i32 3 => i32 2 ==> Debug Info Version
!3 = !DISubroutineType(types: !{null, !7})
; DROP !7 => !1 ==> types
!4 = distinct !DISubprogram(name: "caller", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!6})
; DROP , unit: !0 => ==> have a unit
; DROP file: !1, => ==> needs a file
!5 = distinct !DILexicalBlock(scope: !4, file: !1, line: 2, column: 3)
; DROP line: 2, => ==> needs a line
!6 = !DILocalVariable(name: "x", arg: 1, scope: !4, type: !7)
; DROP !7 => !3 ==> function's type
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
; DROP name => tag: DW_TAG_member, name ==> this tag
!8 = !DILocation(line: 3, scope: !5)
!9 = !DIGlobalVariableExpression(var: !10, expr: !DIExpression())
!10 = distinct !DIGlobalVariable(name: "counter", type: !11)
; DROP , type: !11 => ==> needs a type
!11 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, elements: !{!DISubrange(count: 1)})
; DROP baseType: !7, => ==> baseType
; DROP count: 1 => count: 1, upperBound: 2 ==> both a count
!12 = distinct !DISubprogram(name: "callee", spFlags: DISPFlagDefinition, unit: !0)
; DROP unit: !0 => unit: !0, retainedNodes: !{!6} ==> must belong
!13 = !DILocalVariable(name: "p", arg: 2, scope: !4)
; DROP arg: 2 => arg: 1 ==> same parameter
