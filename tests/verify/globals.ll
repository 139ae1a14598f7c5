; RUN: %python %S/Inputs/break_rules.py %s

$group = comdat any

@zeroed = common global i32 0
; BREAK i32 0 => i32 1 ==> common
; BREAK global => constant ==> common
@grouped = global i32 0, comdat($group)
; BREAK global => available_externally global ==> comdat
; BREAK global => appending global ==> appending
; BREAK global => dllimport global ==> dllimport
; BREAK global => hidden dllexport global ==> dllexport
; BREAK i32 0 => <vscale x 1 x i32> zeroinitializer ==> scalable
; BREAK i32 0 => { target("aarch64.other") } poison ==> target type
@outside = external global i32, !absolute_symbol !{i64 -1, i64 -1}
; BREAK i64 -1, i64 -1 => i32 0, i32 4 ==> bounds
@follower = global ptr @plain, !associated !{ptr @zeroed}
; BREAK @zeroed => @follower ==> itself
; BREAK @plain => @llvm.trap ==> no address
; BREAK @plain => @llvm.used ==> for the linker

@llvm.used = appending global [1 x ptr] [ptr @zeroed]
; BREAK @zeroed => null ==> must name
; BREAK appending => ==> appending
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer
; BREAK i32 => i64 ==> constructors

@first = alias i8, getelementptr (i8, ptr @second, i64 1)
@second = alias i32, ptr @grouped
; BREAK @grouped => @first ==> cycle
; BREAK @grouped => @outside ==> definition
@replaceable = weak alias i32, ptr @grouped
@third = alias i32, ptr @second
; BREAK @second => @replaceable ==> replaced

@chosen = ifunc void (), ptr @resolver
; BREAK @resolver => @grouped ==> resolver
; BREAK @resolver => @plain ==> resolver

define ptr @resolver() {
; BREAK @resolver() => @resolver(token %t) ==> only an intrinsic
; BREAK ptr => amdgpu_kernel ptr ==> no result
; BREAK ptr => extern_weak ptr ==> extern_weak
; BREAK ptr @resolver() => fastcc ptr @resolver(...) ==> variadic
; BREAK ptr @resolver() => x86_intrcc ptr @resolver(ptr %frame) ==> byval
; BREAK { => !prof !{!"calls", i64 1} { ==> entry count
  ret ptr null
}

declare void @plain()
; BREAK () => () personality ptr @resolver ==> personality
declare void @llvm.trap()
; BREAK declare void @llvm.trap() => define void @llvm.trap() { ret void } ==> cannot be defined

!llvm.ident = !{!0}
@low_half = global i32 trunc (i64 ptrtoint (ptr @low_half to i64) to i32)
; BREAK trunc => trunc nuw ==> cannot have flags
!llvm.module.flags = !{!1, !2, !3}
!0 = !{!"a compiler"}
; BREAK !"a compiler" => i32 1 ==> one string
!1 = !{i32 1, !"wchar_size", i32 4}
; BREAK i32 1 => i32 9 ==> behaviour
; BREAK i32 4 => !"four" ==> integer
; BREAK i32 4 => i32 2 ==> required
!2 = !{i32 3, !"needs", !{!"wchar_size", i32 4}}
!3 = !{i32 8, !"least", i32 0}
; BREAK i32 0 => i32 -1 ==> negative
; BREAK least => wchar_size ==> same name
; BREAK i32 8 => i32 5 ==> list
