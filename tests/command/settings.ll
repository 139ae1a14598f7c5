; -march replaces only the machine in a triple, and comes after -mtriple.
; RUN: split-file %s %t
; RUN: not hone llc %t/arm.ll -o %t/out.s
; RUN: hone llc -march=x86-64 %t/arm.ll -o - | grep 'ret'
; RUN: hone compile -S -march=amdgcn -mcpu=gfx90a %t/arm.ll -o - | grep s_setpc_b64
; RUN: hone llc -march x86-64 -mtriple=amdgcn-unknown-linux %t/arm.ll -o - | not grep s_setpc_b64
; RUN: not hone llc -march=x86-64 -mtriple=arm64-apple-darwin %t/arm.ll 2>&1 | grep "target 'x86_64-apple-darwin'"
; RUN: hone llc -march=x86-64 %t/plain.ll -o %t/named.s && hone llc %t/plain.ll -o - | cmp - %t/named.s
; RUN: not hone llc -march=x86 %t/plain.ll 2>&1 | grep "march takes x86-64 or amdgcn, not 'x86'"

; The code model and its threshold each override the module's own.
; RUN: hone llc -code-model=large %t/plain.ll -o - | FileCheck %s --check-prefix=LARGE
; RUN: hone compile -S -code-model=large %t/medium.ll -o - | FileCheck %s --check-prefix=LARGE
; RUN: hone llc %t/medium.ll -o - | grep lbss
; RUN: hone llc -code-model=small %t/medium.ll -o - | not grep lbss
; RUN: hone llc -large-data-threshold=400 %t/medium.ll -o - | not grep lbss
; RUN: hone llc -code-model=medium -large-data-threshold=399 %t/plain.ll -o - | grep lbss
; RUN: not hone llc -code-model=tiny %t/plain.ll 2>&1 | grep "small, kernel, medium or large, not 'tiny'"
; LARGE: {{call|jmp}}{{q?}} *%r

; A function's own "frame-pointer" stands, and its "disable-tail-calls" does not.
; RUN: hone llc %t/plain.ll -o - | FileCheck %s --check-prefix=PLAIN
; RUN: hone llc -frame-pointer=all -disable-tail-calls %t/plain.ll -o - | FileCheck %s --check-prefix=FRAMES
; RUN: hone llc -disable-tail-calls=false %t/plain.ll -o - | not grep call.*callee
; RUN: hone llc -stackrealign %t/plain.ll -o - | grep 'and.*$-16, %%rsp'
; RUN: hone opt -S -frame-pointer=non-leaf %t/plain.ll | grep '{ "frame-pointer"="non-leaf" }'
; RUN: not hone llc -frame-pointer=some %t/plain.ll 2>&1 | grep "or none, not 'some'"
; PLAIN-NOT:    %rbp
; PLAIN:        jmp callee
; PLAIN:        call callee
; FRAMES-LABEL: silent:
; FRAMES:       %rsp, %rbp
; FRAMES:       call callee
; FRAMES-LABEL: particular:
; FRAMES-NOT:   %rbp
; FRAMES:       call callee

; RUN: hone llc -relocation-model=pic %t/medium.ll -o %t/pic.s
; RUN: hone llc -relocation-model=dynamic-no-pic %t/medium.ll -o - | cmp - %t/pic.s
; RUN: hone llc -relocation-model=static %t/medium.ll -o - | not cmp - %t/pic.s

; A flag may restate what hone does, and may not ask for anything else.
; RUN: hone llc --x86-asm-syntax=att --float-abi=hard -exception-model=dwarf -thread-model=posix %t/plain.ll -o - \
; RUN:   | cmp - %t/named.s
; RUN: not hone llc -x86-asm-syntax=intel %t/plain.ll 2>&1 | grep "x86-asm-syntax takes att, not 'intel'"
; RUN: not hone llc -float-abi=soft %t/plain.ll 2>&1 | grep "takes default or hard, not 'soft'"
; RUN: not hone llc -exception-model=sjlj %t/plain.ll 2>&1 | grep "not 'sjlj'"
; RUN: not hone llc -thread-model= %t/plain.ll 2>&1 | grep "takes posix, not ''"

; RUN: clang -g -O1 -S -emit-llvm %t/lines.c -o %t/lines.ll && grep DISubprogram %t/lines.ll
; RUN: hone opt -S -strip-debug -passes=verify %t/lines.ll | FileCheck %s --check-prefix=BARE --implicit-check-not=dbg
; BARE: define {{.*}} @twice(

;--- arm.ll
target triple = "aarch64-unknown-linux-gnu"
define void @nothing() {
  ret void
}

;--- plain.ll
@numbers = global [100 x i32] zeroinitializer
declare void @callee()

define void @silent() {
  tail call void @callee()
  ret void
}

define void @particular() "frame-pointer"="none" "disable-tail-calls"="true" {
  tail call void @callee()
  ret void
}

;--- medium.ll
@numbers = global [100 x i32] zeroinitializer
@count = dso_local global i32 1
declare void @callee(ptr)

define void @caller() {
  call void @callee(ptr @count)
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"Code Model", i32 3}
!1 = !{i32 1, !"Large Data Threshold", i64 10}

;--- lines.c
int twice(int number)
{
    return 2 * number;
}
