; LLVM upgrades the same text, so its reading of the input and of hone's output must agree.
; RUN: hone opt -S < %s > %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: opt -S < %s > %t.theirs
; RUN: opt -S < %t.ll | diff %t.theirs -

%named = type { i32, i1 }

; The marker on a parameter goes, since only an alloca can have a lifetime.
; CHECK-LABEL: @lifetimes(
; CHECK:         %same = bitcast
; CHECK-NEXT:    call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT:    ret void
define void @lifetimes(ptr %p) {
  %slot = alloca i32
  %same = bitcast ptr %slot to ptr
  call void @llvm.lifetime.start.p0i8(i64 4, ptr nonnull %same)
  call void @llvm.lifetime.start.p0i8(i64 4, ptr %p)
  ret void
}

; CHECK-LABEL: @alignments(
; CHECK-NEXT:    %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> %mask, <2 x i32> poison)
; CHECK-NEXT:    @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %v, <2 x ptr> align 4 %ps, <2 x i1> %mask)
; CHECK-NEXT:    @llvm.memcpy.p0.p0.i64(ptr align 2 %p, ptr align 2 null, i64 6, i1 false)
define void @alignments(ptr %p, <2 x ptr> %ps, <2 x i1> %mask) {
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 8, <2 x i1> %mask, <2 x i32> poison)
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %v, <2 x ptr> %ps, i32 0, <2 x i1> %mask)
  call void @llvm.memcpy.p0i8.p0i8.i64(ptr %p, ptr null, i64 6, i32 2, i1 false)
  ret void
}

; CHECK-LABEL: @renamed(
; CHECK-NEXT:    @llvm.stacksave.p0()
; CHECK-NEXT:    @llvm.get.rounding()
; CHECK-NEXT:    @llvm.vector.reverse.v4i32(
; CHECK-NEXT:    @llvm.vector.splice.right.v4i32(<4 x i32> %v, <4 x i32> %v, i32 1)
; CHECK-NEXT:    @llvm.smax.v4i32(
; CHECK-NEXT:    @llvm.ctlz.i32(i32 %x, i1 false)
; CHECK-NEXT:    call { i32, i1 } @llvm.sadd.with.overflow.i32(
; CHECK:         ret %named
define %named @renamed(<4 x i32> %v, i32 %x) {
  %stack = call ptr @llvm.stacksave()
  %mode = call i32 @llvm.flt.rounds()
  %reversed = call <4 x i32> @llvm.experimental.vector.reverse.v4i32(<4 x i32> %v)
  %spliced = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %v, i32 -1)
  %larger = call <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32> %v, <4 x i32> %reversed)
  %zeros = call i32 @llvm.ctlz.i32(i32 %x)
  %sum = call %named @llvm.sadd.with.overflow.i32(i32 %x, i32 1)
  ret %named %sum
}

; CHECK-LABEL: @scaled(
; CHECK-NEXT:    @llvm.ldexp.f32.i32(float %x, i32 3)
define float @scaled(float %x) {
  %1 = call float @llvm.amdgcn.ldexp.f32(float %x, i32 3)
  ret float %1
}

; CHECK-LABEL: @undeclared(
; CHECK-NEXT:    @llvm.umin.i8(
; CHECK-NEXT:    @llvm.umin.i16(
; CHECK-NEXT:    @llvm.abs.i8(
define void @undeclared() {
  call i8 @llvm.umin(i8 1, i8 2)
  call i16 @llvm.umin(i16 1, i16 2)
  call i8 @llvm.abs.i8(i8 1, i1 true)
  ret void
}

; Whatever a declaration claims, it gets the intrinsic's own attributes.
; CHECK: declare void @llvm.trap() [[TRAP:#[0-9]+]]
; CHECK: attributes [[TRAP]] = { cold noreturn nounwind memory(inaccessiblemem: write) }
declare void @llvm.trap() willreturn readnone

declare void @llvm.lifetime.start.p0i8(i64, ptr nocapture)
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)
declare void @llvm.masked.scatter.v2i32.v2p0(<2 x i32>, <2 x ptr>, i32, <2 x i1>)
declare void @llvm.memcpy.p0i8.p0i8.i64(ptr, ptr, i64, i32, i1)
declare ptr @llvm.stacksave()
declare i32 @llvm.flt.rounds()
declare float @llvm.amdgcn.ldexp.f32(float, i32)
declare <4 x i32> @llvm.experimental.vector.reverse.v4i32(<4 x i32>)
declare <4 x i32> @llvm.vector.splice.v4i32(<4 x i32>, <4 x i32>, i32)
declare <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32>, <4 x i32>)
declare i32 @llvm.ctlz.i32(i32)
declare %named @llvm.sadd.with.overflow.i32(i32, i32)
