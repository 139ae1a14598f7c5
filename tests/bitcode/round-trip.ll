; Each writer's bitcode means to each reader what the text means to LLVM.
; RUN: llvm-as < %s > %t.llvm.bc
; RUN: llvm-dis < %t.llvm.bc | sed 's/; preds.*//' > %t.expected
; RUN: hone opt < %t.llvm.bc | llvm-dis | sed 's/; preds.*//' | diff %t.expected -
; RUN: hone opt < %t.llvm.bc | hone opt -S | llvm-as | llvm-dis | sed 's/; preds.*//' | diff %t.expected -
; RUN: hone opt < %s | llvm-dis | sed 's/; preds.*//' | diff %t.expected -

source_filename = "everything"
module asm "nop"

%pair = type <{ i8, [2 x double] }>
%hidden = type opaque
$group = comdat largest

@group = global %pair <{ i8 -1, [2 x double] [double 1.5, double -0.0] }>, comdat, section "s", partition "p", align 16
@outside = external thread_local(initialexec) addrspace(3) global %hidden, code_model "large", no_sanitize_address
@0 = private unnamed_addr constant [4 x i8] c"\FF\00a\00", !mark !0
@numbers = global { i64, i129, x86_fp80, fp128, bfloat } {
  i64 -9223372036854775808, i129 -2, x86_fp80 0xK4000C000000000000001, fp128 0xL00000000000000014000000000000000,
  bfloat 1.0 }
@vectors = global { <2 x i16>, <2 x float>, <2 x ptr> } { <2 x i16> <i16 1, i16 2>, <2 x float> splat (float 2.0),
  <2 x ptr> splat (ptr @group) }
@addresses = global [5 x ptr] [ptr getelementptr inbounds inrange(-8, 16) (i8, ptr @group, i64 8),
  ptr blockaddress(@control, %far), ptr dso_local_equivalent @control, ptr no_cfi @control,
  ptr ptrauth (ptr @group, i32 1, i64 7)]
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr @group to i64), i64 ptrtoint (ptr @0 to i64)) to i32)
@other_name = weak hidden alias i8, ptr @group
@chosen = ifunc void (), ptr @resolver

declare range(i128 1, -5) i128 @attributes(ptr byval(%pair) initializes((0, 4), (8, 12)), i8 range(i8 -3, 0), ...)
  memory(argmem: read, errnomem: write) "key"="value" "bare"
declare target("spirv.Image", float, 1, 2) @image(<vscale x 2 x ptr>)
declare i32 @personality(...)
declare i32 @llvm.read_register.i32(metadata)

define ptr @resolver() gc "shadow-stack" prefix i8 1 prologue i8 2 !mark !0 {
  ret ptr null
}

define float @values(i32 %x, float %f, <2 x i32> %v, ptr %p) {
  %sum = add nuw nsw i32 %x, 1
  %either = or disjoint i32 %sum, 64
  %narrow = trunc nuw i32 %either to i8
  %less = icmp samesign ult i8 %narrow, 3
  %rest = frem nnan reassoc float %f, 2.0
  %negated = fneg nsz float %rest
  %picked = select ninf i1 %less, float %rest, float %negated
  %frozen = freeze <2 x i32> %v
  %mixed = shufflevector <2 x i32> %frozen, <2 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %lane = extractelement <3 x i32> %mixed, i8 %narrow
  %lanes = insertelement <2 x i32> %v, i32 %lane, i64 1
  %pointers = getelementptr nusw i8, ptr %p, <2 x i32> %lanes
  %whole = insertvalue %pair undef, double 1.0, 1, 1
  %part = extractvalue %pair %whole, 1, 0
  %image = call target("spirv.Image", float, 1, 2) @image(<vscale x 2 x ptr> splat (ptr @group))
  ret float %picked
}

define void @memory(ptr %p, i64 %count) {
  %huge = alloca inalloca i8, i64 %count, align 4294967296, addrspace(5)
  %plain = load volatile i32, ptr %p, align 256, !mark !1
  store atomic i32 %plain, ptr %p syncscope("agent") release, align 4
  %swapped = cmpxchg weak volatile ptr %p, i32 0, i32 1 syncscope("singlethread") acq_rel monotonic, align 8
  %old = atomicrmw fmaximum ptr %p, float 1.0 seq_cst, align 4
  fence acquire
  %next = va_arg ptr %p, i16
  ret void
}

; A block may use a value from one that is laid out after it.
define fastcc i32 @control(i32 %x, ptr %target) personality ptr @personality {
entry:
  switch i32 %x, label %late [ i32 -7, label %late
                               i32 3, label %far ]
early:
  %twice = mul i32 %register, 2
  %wide = notail call i128 (ptr, i8, ...) @attributes(ptr byval(%pair) %target, i8 -1, i32 %register) [ "tag"(i32 %x, metadata !"m") ]
  callbr void asm sideeffect "", "!i"() to label %far [label %jump]
late:
  %register = call i32 @llvm.read_register.i32(metadata !2)
  invoke coldcc void %target() to label %early unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @group]
  resume { ptr, i32 } %caught
jump:
  indirectbr ptr %target, [label %far]
far:
  %result = phi i32 [ 0, %entry ], [ %twice, %early ], [ %twice, %jump ]
  ret i32 %result
}

define void @funclets(ptr %callee) personality ptr @personality {
  invoke void %callee() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  unreachable
}

!list = !{!0, !3}
!0 = distinct !{!0, !1}
!1 = !{null, !"", ptr @group}
!2 = !{!"sp"}
!3 = !{!4}
!4 = !{!3}
