; Every instruction, with its flags and options, is written back exactly as LLVM writes it.
; RUN: hone opt -S < %s > %t.ll
; RUN: opt -S < %s | grep -v "^; Unknown intrinsic" | diff - %t.ll

target datalayout = "e-i64:32:64-A5"

declare i32 @callee(i32)
declare i32 @variadic(i32, ...)
declare float @real(float)
declare i32 @__CxxFrameHandler3(...)
declare i32 @__gxx_personality_v0(...)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @llvm.takes.metadata(metadata, metadata, metadata)

define void @operations(i32 %i, float %f, <2 x i32> %v, ptr %p, { i8, [2 x i32] } %s) {
  %add = add nsw nuw i32 %i, 1
  %udiv = udiv exact i32 %i, 2
  %or = or disjoint <2 x i32> %v, <i32 1, i32 2>
  %fadd = fadd fast float %f, 1.0
  %frem = frem afn arcp nnan contract float %f, %f
  %fneg = fneg reassoc ninf nsz float %f
  %trunc = trunc nuw nsw i32 %i to i8
  %zext = zext nneg i32 %i to i64
  %uitofp = uitofp nneg i32 %i to double
  %fpext = fpext nnan float %f to fp128
  %space = addrspacecast ptr %p to ptr addrspace(1)
  %address = ptrtoaddr ptr %p to i64
  %icmp = icmp samesign ult <2 x i32> %v, zeroinitializer
  %fcmp = fcmp nnan true float %f, %f
  %select = select nsz i1 %fcmp, float %f, float %fadd
  %freeze = freeze i32 undef
  %gep = getelementptr nuw nusw [2 x i32], ptr %p, i64 0, <2 x i32> %v, !note !0
  %bare = getelementptr i8, ptr %p
  %lane = extractelement <2 x i32> %v, i8 1
  %insert = insertelement <2 x i32> %v, i32 %i, i32 %i
  %shuffle = shufflevector <2 x i32> %v, <2 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %repeat = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> splat (i32 1)
  %member = extractvalue { i8, [2 x i32] } %s, 1, 0, !note !0
  %update = insertvalue { i8, [2 x i32] } %s, i32 %i, 1, 1
  ret void
}

; Alignments that are not given come from the data layout.
define void @memory(ptr %p, i64 %n) {
  %plain = alloca i64
  %many = alloca i8, i64 %n, align 16, addrspace("A"), !note !0
  %argument = alloca inalloca i32, i32 2
  %error = alloca swifterror ptr
  %load = load volatile i64, ptr %p
  %atomic = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4, !note !0, !noundef !0
  store i64 %n, ptr %p
  store atomic volatile i32 0, ptr %p unordered, align 8
  fence syncscope("agent") seq_cst
  %exchange = cmpxchg weak volatile ptr %p, i64 0, i64 %n acq_rel monotonic
  %update = atomicrmw volatile usub_sat ptr %p, i16 1 release
  %most = atomicrmw fmaximum ptr %p, float 1.0 monotonic, align 16
  %next = va_arg ptr %p, double
  ret void
}

define i32 @calls(i32 %x, ptr addrspace(1) %far, ...) {
  %tail = tail call i32 @callee(i32 noundef %x) nounwind
  %never = notail call fastcc noundef i32 (i32) @callee(i32 %x) [ "deopt"(i32 1, i32 %x), "mine"() ]
  %many = call i32 (i32, ...) @variadic(i32 1, double 2.0)
  %real = call nnan float @real(float 0.0)
  call addrspace(1) void %far()
  %asm = call i32 asm sideeffect alignstack inteldialect "mov $0, $1\0A", "=r,r"(i32 %x)
  call void @llvm.takes.metadata(metadata i32 %asm, metadata !"text", metadata i8 1)
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %same = musttail call i32 (i32, ptr addrspace(1), ...) @calls(i32 %x, ptr addrspace(1) %far, ...)
  ret i32 %same
}

define i32 @control(i32 %x, i1 %c) {
  br i1 %c, label %"a b", label %1
"a b":
  switch i32 %x, label %join [ i32 1, label %jump  i32 -2, label %never ]
1:
  br label %join, !note !0
jump:
  callbr void asm "", "!i"() to label %join [label %a.block.whose.name.is.long.enough.to.reach.the.comment]
a.block.whose.name.is.long.enough.to.reach.the.comment:
  unreachable
never:
  unreachable
  %none = phi float
  unreachable
join:
  %phi = phi i32 [ %x, %"a b" ], [ 0, %1 ], [ 1, %jump ], !note !0
  ret i32 %phi
}

define void @landing() personality ptr @__gxx_personality_v0 {
  %result = invoke i32 @callee(i32 0) cold to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @callee]
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
  invoke i32 @callee(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call i32 @callee(i32 1) [ "funclet"(token %catch) ]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind label %outer
outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
done:
  ret void
}

!0 = !{}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
