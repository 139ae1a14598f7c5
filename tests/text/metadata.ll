; Metadata and debug records are written back exactly as LLVM writes them: renumbered by first use, and uniqued.
; RUN: hone opt -S < %s > %t.ll
; RUN: opt -S < %s | diff - %t.ll

@counter = global i32 0, !dbg !20

define void @f(i32 %x, ptr %p) !dbg !10 {
    #dbg_value(i32 %later, !11, !DIExpression(DW_OP_plus_uconst, 3, DW_OP_stack_value), !12)
    #dbg_value(!DIArgList(i32 %x, i32 7), !11, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !12)
    #dbg_value(!{}, !11, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed), !12)
    #dbg_declare(ptr %p, !13, !DIExpression(), !DILocation(line: 9, scope: !14))
  %later = add i32 %x, 1, !other !{!"inline", !{}}, !dbg !12
  store i32 %x, ptr %p, align 4, !DIAssignID !15
    #dbg_assign(i32 %x, !11, !DIExpression(), !15, ptr %p, !DIExpression(), !12)
    #dbg_label(!16, !12)
  ret void, !dbg !DILocation(line: 0, scope: !10, isImplicitCode: true, atomGroup: 2, atomRank: 1)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!\31st\20list = !{!100, !101, !4000000000, !DIExpression()}
!kinds = !{!30, !31, !32, !33, !34, !35, !36, !37, !38, !39, !40, !41, !42, !43, !44, !45, !46, !47, !48}
!\31st\20list = !{!103, !104}

!0 = distinct !DICompileUnit(file: !2, language: DW_LANG_C11, emissionKind: FullDebug, globals: !{!20}, dwoId: 5,
                             splitDebugInlining: false, nameTableKind: None)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = distinct !DISubprogram(name: "f", unit: !0, type: !DISubroutineType(types: !{null, !3}), isLocal: true,
                             flags: DIFlagPrototyped | DIFlagPublic | 64, keyInstructions: true)
!11 = !DILocalVariable(name: "x", arg: 1, scope: !10, type: !3)
!12 = !DILocation(line: 4294967295, column: 65535, scope: !10)
!13 = !DILocalVariable(name: "p", scope: !14, align: 8)
!14 = distinct !DILexicalBlock(scope: !10, file: !2, line: 2, column: 3)
!15 = distinct !DIAssignID()
!16 = !DILabel(scope: !10, name: "out", file: !2, line: 7)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "counter", scope: !0, type: !3)

!30 = !DISubrange(count: -1, lowerBound: -9223372036854775808, stride: !11)
!31 = !DIGenericSubrange(count: 3, lowerBound: !DIExpression(DW_OP_push_object_address), stride: -4)
!32 = !DIEnumerator(name: "least", value: -170141183460469231731687303715884105728)
!33 = !DIEnumerator(value: 18446744073709551615, name: "most", isUnsigned: true)
!34 = !DIEnumerator(name: "positive", value: 128)
!35 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!36 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !35, ptrAuthKey: 2, ptrAuthExtraDiscriminator: 9)
!37 = !DICompositeType(tag: DW_TAG_structure_type, name: "node", elements: !{!38}, runtimeLang: DW_LANG_Swift)
!38 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !37, baseType: !35, offset: 64)
!39 = !DIFixedPointType(name: "q", size: 16, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -4)
!40 = !DIStringType(name: "s", stringLength: !11, size: 8)
!41 = !DISubrangeType(name: "r", baseType: !3, lowerBound: i64 -7, upperBound: i64 9)
!42 = !DINamespace(scope: null, name: "n", exportSymbols: true)
!43 = !DIModule(scope: null, name: "m", includePath: "/usr")
!44 = !DITemplateValueParameter(name: "N", type: !3, value: i32 4)
!45 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !42)
!46 = !DIMacroFile(file: !2, nodes: !{!DIMacro(type: DW_MACINFO_define, name: "A", value: "1")})
!47 = !GenericDINode(tag: 3, header: "h", operands: {!3, null, !"s"})
!48 = !DIObjCProperty(name: "p", setter: "set:", getter: "get", attributes: 7)

; These two are one node, though the first refers ahead.
!100 = !{!102, ptr @counter, null, !"\00"}
!102 = !{double 1.0}
!101 = !{!4000000000, ptr @counter, null, !"\00"}
!4000000000 = !{double 1.0}

; A cycle that no distinct node breaks.
!103 = !{!104}
!104 = !{!103, i1 true}
