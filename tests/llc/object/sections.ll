; Each global's section and symbol, both in the object and by way of assembly.
; RUN: hone llc -relocation-model=pic -filetype=obj %s -o %t.o
; RUN: llvm-objdump -t %t.o | FileCheck %s
; RUN: llvm-readelf -S -g %t.o | FileCheck %s --check-prefix=SECTIONS
; RUN: hone llc -relocation-model=pic %s -o %t.s
; RUN: llvm-mc -triple=x86_64-linux -filetype=obj %t.s | llvm-objdump -t - | FileCheck %s
; RUN: as %t.s -o %t.gnu.o && llvm-objdump -t %t.gnu.o | FileCheck %s
; RUN: hone llc -function-sections -data-sections -filetype=obj %s -o - | llvm-objdump -t - | FileCheck %s --check-prefix=OWN

$shared = comdat any

; CHECK-DAG: g O .data {{0+}}4 number
; OWN-DAG:   g O .data.number {{0+}}4 number
@number = global i32 1
; CHECK-DAG: l O .bss {{0+}}400 zeros
@zeros = internal global [256 x i32] zeroinitializer
; Padding is undefined, at any depth.
; CHECK-DAG: g O .bss {{0+}}c padded
@padded = global { i32, { i32, i32 } } { i32 0, { i32, i32 } { i32 0, i32 undef } }
; CHECK-DAG: g O .rodata {{0+}}8 .hidden fixed
@fixed = hidden constant i64 7
; The loader must write this one, so it cannot be read-only from the start.
; CHECK-DAG: g O .data.rel.ro {{0+}}8 pointer
; OWN-DAG:   g O .rodata.pointer {{0+}}8 pointer
@pointer = constant ptr @maybe
; CHECK-DAG: w *UND* {{0+}} maybe
@maybe = extern_weak global i32
; CHECK-DAG: l O .rodata.str1.1 {{0+}}3 string
@string = internal unnamed_addr constant [3 x i8] c"hi\00"
; A NUL inside it would let the linker take it for two strings.
; CHECK-DAG: l O .rodata {{0+}}3 two_strings
@two_strings = internal unnamed_addr constant [3 x i8] c"h\00\00"
; CHECK-DAG: l O .rodata.cst8 {{0+}}8 word
@word = internal unnamed_addr constant double 1.0
; CHECK-DAG: g .tdata {{0+}}4 each_thread
@each_thread = thread_local global i32 3
; CHECK-DAG: g .tbss {{0+}}4 each_thread_zero
@each_thread_zero = thread_local global i32 0
; CHECK-DAG: {{0+}}20 O *COM* {{0+}}20 tentative
@tentative = common global [8 x i32] zeroinitializer, align 32
; CHECK-DAG: w O .data.shared_data {{0+}}2 shared_data
@shared_data = linkonce_odr global i16 1, comdat($shared)
; CHECK-DAG: g O my_list {{0+}}4 .protected listed
@listed = protected global i32 0, section "my_list"
; CHECK-DAG: l O .data.kept {{0+}}1 kept
@kept = internal global i8 1
; CHECK-DAG: g O .data {{0+}}1 with space
@"with space" = global i8 1
; CHECK-DAG: g O .data {{0+}}1 verbatim
@"\01verbatim" = global i8 1
; CHECK-DAG: {{0+}}10 g O .bss {{0+}}4 inside
@inside = alias i32, getelementptr (i8, ptr @zeros, i64 16)
; CHECK-DAG: w F .text {{[0-9a-f]+}} other_name
@other_name = weak alias void (), ptr @plain
; CHECK-DAG: g i .text {{[0-9a-f]+}} chosen
@chosen = ifunc void (), ptr @choose

@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 200, ptr @plain, ptr null},
                                                             {i32, ptr, ptr} {i32 65535, ptr @shared, ptr @shared_data}]

; CHECK-DAG: g F .text {{0+}}1 plain
; OWN-DAG:   g F .text.plain {{0+}}1 plain
define void @plain() {
  ret void
}

define internal ptr @choose() {
  ret ptr @plain
}

; CHECK-DAG: w F .text.shared {{0+}}1 shared
define linkonce_odr void @shared() comdat {
  ret void
}

; CHECK-DAG: g F .text.unlikely {{0+}}1 seldom
define void @seldom() !section_prefix !{!"function_section_prefix", !"unlikely"} {
  ret void
}

; SECTIONS-DAG: .data.kept PROGBITS {{.*}} WAR
; SECTIONS-DAG: .init_array.200 INIT_ARRAY
; SECTIONS-DAG: .note.GNU-stack PROGBITS {{[0-9a-f]+ [0-9a-f]+ 0+ 00 +0}}
; SECTIONS:      COMDAT group section {{.*}} [shared] contains 4 sections
; SECTIONS:      .text.shared
; SECTIONS-NEXT: .data.shared_data
; SECTIONS-NEXT: .init_array
; SECTIONS-NEXT: .rela.init_array
