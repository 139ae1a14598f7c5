; Tools find some sections by their type, and others are not to be loaded.
; RUN: hone llc -filetype=obj %s -o - | llvm-readelf -S - | FileCheck %s
; RUN: hone llc %s -o %t.s
; RUN: as %t.s -o %t.o && llvm-readelf -S %t.o | FileCheck %s
; RUN: llvm-mc -triple=x86_64-linux -filetype=obj %t.s | llvm-readelf -S - | FileCheck %s

; CHECK: .llvm.offloading LLVM_OFFLOADING {{.*}} 00 E 0
@device_code = private constant i8 1, section ".llvm.offloading", !exclude !{}
; CHECK: .llvm.lto LLVM_LTO {{.*}} 00 E 0
@for_the_linker = private constant i8 1, section ".llvm.lto", !exclude !{}
; CHECK: .llvmbc PROGBITS {{.*}} 00 0 0 1
@bitcode = private constant i8 1, section ".llvmbc"
; CHECK: __llvm_covmap PROGBITS {{.*}} 00 R 0
@coverage = private constant i8 1, section "__llvm_covmap"
; The program itself writes these names to its profile.
; CHECK: __llvm_prf_names PROGBITS {{.*}} 00 A 0
@names = private constant i8 1, section "__llvm_prf_names"
; CHECK: .sbss NOBITS
@small = global i32 0, section ".sbss"
; CHECK: .notes NOTE
@note = constant i32 1, section ".notes"

@llvm.used = appending global [1 x ptr] [ptr @coverage], section "llvm.metadata"
