; Every kind of global and every property of one is written back exactly as LLVM writes it.
; RUN: hone opt -S < %s > %t.ll
; RUN: opt -S < %s | diff - %t.ll

source_filename = "a \22quoted\22 name.c"
target datalayout = "e-p1:32:32-i64:64"

module asm "first line\0Asecond line"
module asm "\09third"

$any = comdat any
$"needs quotes" = comdat largest
$exact = comdat exactmatch
$same = comdat samesize
$once = comdat nodeduplicate
$unused = comdat any

@any = linkonce_odr global i32 0, comdat, align 4
@member = weak_odr constant i32 1, comdat($"needs quotes")
@exact = weak global i8 0, comdat
@same = linkonce global i8 0, comdat
@once = global i8 0, comdat
@external = external global i32
@maybe = extern_weak hidden global i32
@elsewhere = available_externally dso_local global i32 1
@tentative = common protected global i32 0
@list = appending global [1 x ptr] [ptr @later]
@0 = private unnamed_addr constant i8 0
@7 = internal local_unnamed_addr global ptr @0
@imported = external dllimport global i8
@exported = dllexport global i8 0
@general = thread_local global i8 0
@dynamic = thread_local(localdynamic) global i8 0
@initial = thread_local(initialexec) global i8 0
@exec = dso_preemptable thread_local(localexec) global i8 0
@spaced = addrspace(1) externally_initialized global i8 0, section "s\00x", partition "p", code_model "large"
@tagged = global i8 0, no_sanitize_address, no_sanitize_hwaddress, sanitize_memtag, sanitize_address_dyninit
@noted = global i8 0, align 4294967296, !mine !0, !type !1, !type !2 #0
@"caf\C3\A9 au lait" = global i8 0 "inline"="attribute"
@"1st" = global ptr @"caf\C3\A9 au lait"
@-.$_ = global ptr addrspace(1) @spaced

@alias = weak hidden thread_local unnamed_addr alias i8, ptr @general, partition "p"
@offset = alias i8, getelementptr (i8, ptr @any, i64 1)
@cast = alias i8, ptr addrspacecast (ptr addrspace(1) @spaced to ptr)
@chosen = internal ifunc void (), ptr @later, !mine !0

define ptr @later() {
  ret ptr @9
}

define private void @9() {
  ret void
}

declare !mine !0 extern_weak void @declared(i32 %named, ...) unnamed_addr addrspace(1)
declare cc 10 void @numbered()
declare cc1023 void @highest()
declare riscv_vls_cc(32) void @shortest()
declare riscv_vls_cc(65536) void @longest()
declare preserve_nonecc void @named()

define internal fastcc i8 @everything(i8, i8 %named, i8 %5) local_unnamed_addr align 8 cold section "text" partition "p"
    gc "shadow-stack" prefix i32 1 prologue { i8 } { i8 2 } personality ptr @later !mine !0 {
  %7 = add i8 %0, %5
  add i8 %7, %named
  ret i8 %8
}

attributes #0 = { "key"="value" }

!0 = !{}
!1 = !{i64 0, !"a"}
!2 = !{i64 0, !"b"}
