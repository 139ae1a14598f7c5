; What LLVM 14 to 21 wrote, and LLVM 22 spells another way or not at all.
; RUN: hone opt -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -disable-output %t.ll

; A struct may point to itself.
; CHECK: %node = type { ptr, ptr, ptr addrspace(1) }
%node = type { %node*, void (i32, ...)**, [2 x i8] addrspace(1)* }

@head = global %node zeroinitializer
@table = constant { [3 x i8*] } zeroinitializer

; Casts and addresses that only changed a pointer's type are gone, and so is the old inrange.
; CHECK: @cast = global ptr @head
; CHECK: @first = global ptr @head
; CHECK: @entry = global ptr getelementptr inbounds ({ [3 x ptr] }, ptr @table, i32 0, i32 0, i32 2)
@cast = global i8* bitcast (%node* @head to i8*)
@first = global %node** getelementptr inbounds (%node, %node* @head, i32 0, i32 0)
@entry = global i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @table, i32 0, inrange i32 0, i32 2)

; CHECK: declare <1 x i64> @old(ptr readonly captures(none), <1 x i64>) #0
declare x86_mmx @old(i8* nocapture readonly, x86_mmx) argmemonly readonly

; CHECK-LABEL: @expression(
; CHECK-NEXT:    [[SAME:%.+]] = icmp ult ptr @head, @table
; CHECK-NEXT:    [[WIDE:%.+]] = zext i1 [[SAME]] to i32
; CHECK-NEXT:    ret i32 [[WIDE]]
define i32 @expression() {
  ret i32 zext (i1 icmp ult (i8* bitcast (%node* @head to i8*), i8* bitcast ({ [3 x i8*] }* @table to i8*)) to i32)
}

; CHECK-LABEL: @jump(
; CHECK-NEXT:    callbr void asm "jmp ${0:l}", "!i"()
define void @jump() {
  callbr void asm "jmp ${0:l}", "i"(i8* blockaddress(@jump, %away)) to label %on [label %away]
on:
  ret void
away:
  ret void
}

; CHECK: attributes #0 = { memory(argmem: read) }
