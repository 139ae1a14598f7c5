; Every field of every kind of node, and every kind of record, crosses bitcode in both directions.
; RUN: llvm-as < %s > %t.llvm.bc
; RUN: llvm-dis < %t.llvm.bc > %t.expected
; RUN: FileCheck %s < %t.expected
; RUN: hone opt < %s | llvm-dis | diff %t.expected -
; RUN: hone opt -S < %t.llvm.bc | llvm-as | llvm-dis | diff %t.expected -

; LLVM must not have dropped it as invalid, or the comparison would be empty.
; CHECK: #dbg_assign

source_filename = "debug"

@global = global i32 0, !dbg !20

define i32 @records(i32 %x) !dbg !4 {
    #dbg_value(i32 %later, !5, !DIExpression(), !7)
  %slot = alloca i32, align 4, !DIAssignID !9
    #dbg_assign(i32 poison, !6, !DIExpression(), !9, ptr %slot, !DIExpression(DW_OP_plus_uconst, 4), !7)
    #dbg_declare(ptr %slot, !10, !DIExpression(), !7)
    #dbg_value(i32 %x, !5, !DIExpression(), !7)
    #dbg_value(!{}, !5, !DIExpression(), !7)
  %later = add i32 %x, 1, !dbg !7
    #dbg_value(!DIArgList(i32 %later, i32 5), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !7)
    #dbg_label(!11, !7)
  store i32 %later, ptr %slot, align 4, !dbg !7
  ret i32 %later, !dbg !8
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!nodes = !{!22, !23, !24, !25, !26, !27, !28, !29, !30, !31, !32, !33, !34, !35, !36, !37, !38, !39}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !2, producer: "p",
  flags: "f", runtimeVersion: 2, splitDebugFilename: "s", emissionKind: FullDebug, globals: !{!20}, dwoId: 9,
  splitDebugInlining: false, nameTableKind: Apple, rangesBaseAddress: true, sysroot: "r", sdk: "k")
!2 = !DIFile(filename: "a.c", directory: "d", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff", source: "")
!3 = !DIBasicType(name: "int", size: 32, align: 8, dataSize: 31, encoding: DW_ATE_signed, num_extra_inhabitants: 2)
!4 = distinct !DISubprogram(name: "records", linkageName: "r", file: !2, line: 1, scopeLine: 2, virtualIndex: 3,
  type: !DISubroutineType(cc: DW_CC_LLVM_Swift, types: !{!3}), thisAdjustment: -8, flags: DIFlagPrototyped,
  spFlags: DISPFlagDefinition, unit: !1, targetFuncName: "t", keyInstructions: true)
!5 = !DILocalVariable(name: "x", arg: 1, scope: !4, file: !2, line: 2, type: !3, flags: DIFlagArtificial, align: 16)
!6 = !DILocalVariable(name: "y", scope: !4, type: !3)
!7 = !DILocation(line: 3, column: 4, scope: !4)
!8 = !DILocation(line: 5, scope: !12, inlinedAt: !7, isImplicitCode: true, atomGroup: 6, atomRank: 2)
!9 = distinct !DIAssignID()
!10 = !DILocalVariable(name: "z", scope: !4, type: !3)
!11 = !DILabel(scope: !4, name: "l", file: !2, line: 4, column: 5, isArtificial: true, coroSuspendIdx: 0)
!12 = !DILexicalBlockFile(scope: !13, file: !2, discriminator: 7)
!13 = distinct !DILexicalBlock(scope: !4, file: !2, line: 4, column: 2)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "global", linkageName: "g", scope: !1, file: !2, line: 9, type: !3, isLocal: true, align: 32)
!22 = !DIEnumerator(name: "wide", value: 340282366920938463463374607431768211455, isUnsigned: true)
!23 = !DIEnumerator(name: "negative", value: -129)
!24 = !DIFixedPointType(name: "fixed", size: 16, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -3, denominator: -1000)
!25 = !DIStringType(name: "string", stringLength: !6, stringLocationExpression: !DIExpression(), size: 8, encoding: DW_ATE_UTF)
!26 = !DISubrangeType(name: "range", file: !2, line: 3, size: 8, baseType: !3, lowerBound: i64 -1, upperBound: i64 5, bias: i64 2)
!27 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !28, ptrAuthKey: 2, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: true)
!28 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !29, size: 64, offset: 8, dwarfAddressSpace: 0)
!29 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 64, elements: !{!28}, runtimeLang: DW_LANG_Swift, num_extra_inhabitants: 4)
!30 = !DICompositeType(tag: DW_TAG_enumeration_type, baseType: !3, elements: !{!23}, enumKind: DW_APPLE_ENUM_KIND_Closed)
!31 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, elements: !{!DISubrange(count: 4, lowerBound: 1)}, rank: 2, bitStride: i32 8)
!32 = !DIGenericSubrange(count: 3, lowerBound: -1, stride: !6)
!33 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "i", scope: !1, entity: !DINamespace(name: "n", scope: null, exportSymbols: true), file: !2, line: 6)
!34 = !DIModule(scope: null, name: "m", configMacros: "c", includePath: "i", apinotes: "a", file: !2, line: 7, isDecl: true)
!35 = !DIMacroFile(line: 1, file: !2, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 2, name: "M", value: "1")})
!36 = !DIObjCProperty(name: "p", file: !2, line: 8, setter: "set", getter: "get", attributes: 5, type: !3)
!37 = !{!DITemplateTypeParameter(name: "T", type: !3, defaulted: true), !DITemplateValueParameter(name: "N", type: !3, value: i32 4)}
!38 = !DICommonBlock(scope: !4, declaration: !21, name: "c", file: !2, line: 9)
!39 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!2, null})
