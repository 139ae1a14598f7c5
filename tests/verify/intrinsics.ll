; RUN: %python %S/Inputs/break_rules.py %s

@per_thread = thread_local global i32 0
@shared = global i32 0

declare i32 @llvm.ctpop.i32(i32)
; BREAK (i32) => (i64) ==> does not exist with this type
declare i32 @personality(...)
declare void @target(i32)

define void @numbers(i32 %i, i1 %flag, <4 x float> %floats, <4 x i32> %v) strictfp {
  call i32 @llvm.ctpop.i32(i32 %i)
  call i32 @llvm.ctlz(i32 %i, i1 true)
  ; BREAK true => %flag ==> immarg
  ; BREAK ctlz => count.leading ==> not an intrinsic
  ; BREAK i1 true => i8 1 ==> cannot be called as
  call i16 @llvm.bswap(i16 1)
  ; BREAK i16 @llvm.bswap(i16 => i8 @llvm.bswap(i8 ==> even number
  call i2 @llvm.scmp(i32 %i, i32 0)
  ; BREAK i2 => <2 x i2> ==> three-way
  call i32 @llvm.smul.fix(i32 %i, i32 %i, i32 31)
  ; BREAK 31 => 32 ==> scale
  call <4 x i1> @llvm.is.fpclass(<4 x float> %floats, i32 1023)
  ; BREAK 1023 => 1024 ==> classes
  call i32 @llvm.vector.reduce.add(<4 x i32> %v)
  ; BREAK add => fmax ==> reduction
  call <2 x i32> @llvm.vector.extract(<4 x i32> %v, i64 2)
  ; BREAK i64 2 => i64 1 ==> multiple
  ; BREAK i64 2 => i64 4 ==> does not fit
  call <4 x i32> @llvm.matrix.transpose(<4 x i32> %v, i32 2, i32 2)
  ; BREAK i32 2) => i32 3) ==> shape
  call <4 x i64> @llvm.vp.zext(<4 x i32> %v, <4 x i1> zeroinitializer, i32 4)
  ; BREAK zext => trunc ==> trunc cannot
  call float @llvm.experimental.constrained.sitofp(i32 %i, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ; BREAK dynamic => sideways ==> rounding mode
  ; BREAK strict => lax ==> exception behaviour
  ; BREAK float => <2 x float> ==> sitofp cannot
  ret void
}

define void @memory(ptr %p, i1 %flag, ...) personality ptr @personality {
; BREAK , ... => ==> variadic
  %slot = alloca i32
  call void @llvm.va_start(ptr %p)
  call void @llvm.lifetime.start(ptr %slot)
  ; BREAK %slot => %p ==> lifetime marker
  call ptr @llvm.threadlocal.address(ptr @per_thread)
  ; BREAK @per_thread => @shared ==> thread-local
  call ptr @llvm.ptrmask(ptr %p, i64 -8)
  ; BREAK i64 => i32 ==> as wide as
  call void @llvm.prefetch(ptr %p, i32 0, i32 3, i32 1)
  ; BREAK i32 3 => i32 4 ==> out of range
  call void @llvm.memset.element.unordered.atomic(ptr align 4 %p, i8 0, i64 8, i32 4)
  ; BREAK align 4 => align 2 ==> aligned
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "nonnull"(ptr %p) ]
  ; BREAK true => %flag ==> must assume true
  ; BREAK , i64 8 => ==> wrong operands
  ; BREAK nonnull => lucky ==> named after attributes
  call void (...) @llvm.localescape(ptr %slot)
  ; BREAK %slot => %p ==> static allocas
  call ptr @llvm.localrecover(ptr @memory, ptr %p, i32 0)
  ; BREAK i32 0 => i32 1 ==> more than its parent
  invoke void @llvm.donothing() to label %done unwind label %pad
  ; BREAK donothing => sideeffect ==> cannot be invoked
pad:
  landingpad ptr cleanup
  br label %done
done:
  call void (...) @llvm.experimental.deoptimize() [ "deopt"() ]
  ; BREAK [ "deopt"() ] => ==> deopt bundle
  ret void
  ; BREAK ret void => unreachable ==> returned at once
}

define void @collected(ptr addrspace(1) %object) gc "statepoint-example" {
  %point = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint(i64 0, i32 0, ptr elementtype(void (i32)) @target, i32 1, i32 0, i32 5, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
  ; BREAK elementtype(void (i32)) => ==> elementtype
  ; BREAK i32 5 => i64 5 ==> wrong type
  ; BREAK i32 1, => i32 2, ==> count of arguments
  call ptr addrspace(1) @llvm.experimental.gc.relocate(token %point, i32 0, i32 0)
  ; BREAK i32 0) => i32 1) ==> does not have
  ; BREAK addrspace(1) => addrspace(2) ==> kind of pointer
  ; BREAK %point => none ==> from a statepoint
  ret void
}
