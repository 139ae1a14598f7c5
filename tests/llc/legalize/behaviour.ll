; What the tables of test_scalars.py cannot reach. Each check that fails ends the program with its own status.
; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t -lm -latomic && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t -lm -latomic && %t
target triple = "x86_64-unknown-linux-gnu"

%mixed = type { i1, {}, i24, [2 x i128], half, <3 x i32>, x86_fp80, ptr }
%bulky = type { i32, [100000 x i8], i64 }

@first = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@low = constant [12 x i8] c"abcdefghijk\01"
@high = global [12 x i8] c"abcdefghijk\F0"
@big = global %bulky zeroinitializer
@copy = global %bulky zeroinitializer

declare void @exit(i32)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)
declare void @never_defined()

define void @require(i1 %holds, i32 %status) {
  br i1 %holds, label %done, label %wrong
wrong:
  call void @exit(i32 %status)
  unreachable
done:
  ret void
}

define void @aggregates(i1 %true) {
  %slot = alloca %mixed
  %chosen = select i1 %true, %mixed { i1 true, {} {}, i24 -2, [2 x i128] [i128 1, i128 -7], half 1.5, <3 x i32> <i32 4, i32 5, i32 6>,
      x86_fp80 0xK4000C000000000000000, ptr @first }, %mixed zeroinitializer
  store %mixed %chosen, ptr %slot
  %back = load volatile %mixed, ptr %slot
  %wide = extractvalue %mixed %back, 3, 1
  %is_wide = icmp eq i128 %wide, -7
  call void @require(i1 %is_wide, i32 1)
  %lanes = extractvalue %mixed %back, 5
  %lane = extractelement <3 x i32> %lanes, i32 2
  %is_lane = icmp eq i32 %lane, 6
  call void @require(i1 %is_lane, i32 2)
  %long = extractvalue %mixed %back, 6
  %three = fptosi x86_fp80 %long to i32
  %is_three = icmp eq i32 %three, 3
  call void @require(i1 %is_three, i32 3)
  ret void
}

; A value does not change when its source does, or when another is made from it.
define void @bulky_values() {
  store i32 5, ptr @big
  %old = load %bulky, ptr @big
  store %bulky zeroinitializer, ptr @big
  %new = insertvalue %bulky %old, i32 6, 0
  %newer = insertvalue %bulky %new, i8 9, 1, 99999
  store %bulky %newer, ptr @copy
  %kept = extractvalue %bulky %old, 0
  %changed = load i32, ptr @copy
  %byte = load i8, ptr getelementptr (i8, ptr @copy, i64 100003)
  %is_kept = icmp eq i32 %kept, 5
  %is_changed = icmp eq i32 %changed, 6
  %is_byte = icmp eq i8 %byte, 9
  call void @require(i1 %is_kept, i32 10)
  call void @require(i1 %is_changed, i32 11)
  call void @require(i1 %is_byte, i32 12)
  ret void
}

define void @constant_expressions(i1 %true) {
entry:
  br i1 %true, label %taken, label %joined
taken:
  br label %joined
joined:
  %distance = phi i128 [ 0, %entry ],
      [ sub (i128 ptrtoint (ptr getelementptr (i32, ptr @first, i64 3) to i128), i128 ptrtoint (ptr @first to i128)), %taken ]
  %is_distance = icmp eq i128 %distance, 12
  call void @require(i1 %is_distance, i32 20)
  %index = zext i1 %true to i32
  %pointer = extractelement <2 x ptr> <ptr null, ptr getelementptr (i8, ptr @first, i64 4)>, i32 %index
  %second = load i32, ptr %pointer
  %is_second = icmp eq i32 %second, 2
  call void @require(i1 %is_second, i32 21)
  ret void
}

define void @comparisons() {
  %order = call i32 @memcmp(ptr @low, ptr @high, i64 12)
  %is_less = icmp slt i32 %order, 0
  call void @require(i1 %is_less, i32 30)
  %prefix = call i32 @memcmp(ptr @low, ptr @high, i64 11)
  %is_equal = icmp eq i32 %prefix, 0
  call void @require(i1 %is_equal, i32 31)
  ret void
}

; Constant operands are not folded, and an unused result still raises its exception.
define void @strict() strictfp {
  call void @llvm.set.rounding(i32 2) strictfp
  %mode = call i32 @llvm.get.rounding() strictfp
  %up = call double @llvm.experimental.constrained.fdiv(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  %bits = bitcast double %up to i64
  %is_up = icmp eq i64 %bits, u0x3FD5555555555556
  %is_mode = icmp eq i32 %mode, 2
  call void @require(i1 %is_up, i32 40) strictfp
  call void @require(i1 %is_mode, i32 41) strictfp
  call i32 @feclearexcept(i32 1) strictfp
  call i1 @llvm.experimental.constrained.fcmp(double 0x7FF8000000000000, double 1.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %after_quiet = call i32 @fetestexcept(i32 1) strictfp
  call i1 @llvm.experimental.constrained.fcmps(double 0x7FF8000000000000, double 1.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %after_signaling = call i32 @fetestexcept(i32 1) strictfp
  %only_signaling = icmp ult i32 %after_quiet, %after_signaling
  call void @require(i1 %only_signaling, i32 42) strictfp
  ret void
}

; The interpreter has no fixed point. With two bits of fraction these are 1.5 * -1.25 and -1.25 / 1.5, rounded down.
define void @fixed_point(i8 %six) {
  %product = call i8 @llvm.smul.fix(i8 %six, i8 -5, i32 2)
  %quotient = call i8 @llvm.sdiv.fix(i8 -5, i8 %six, i32 2)
  %limit = call i8 @llvm.umul.fix.sat(i8 %six, i8 200, i32 2)
  %carryless = call i8 @llvm.clmul(i8 %six, i8 3)
  %is_product = icmp eq i8 %product, -8
  %is_quotient = icmp eq i8 %quotient, -4
  %is_limit = icmp eq i8 %limit, 255
  %is_carryless = icmp eq i8 %carryless, 10
  call void @require(i1 %is_product, i32 50)
  call void @require(i1 %is_quotient, i32 51)
  call void @require(i1 %is_limit, i32 52)
  call void @require(i1 %is_carryless, i32 53)
  ret void
}

; Each operation splits the entry block, whose later allocas must keep their fixed places.
define void @atomics() {
  %number = alloca double
  store double 1.5, ptr %number
  atomicrmw fadd ptr %number, double 2.0 seq_cst
  %bytes = alloca [8 x i8], align 4
  %odd = getelementptr i8, ptr %bytes, i64 1
  store atomic i32 7, ptr %odd seq_cst, align 1
  atomicrmw add ptr %odd, i32 1 seq_cst, align 1
  atomicrmw fmax ptr %number, double 2.0 seq_cst
  %sum = load atomic double, ptr %number seq_cst, align 8
  %count = load atomic i32, ptr %odd seq_cst, align 1
  %is_sum = fcmp oeq double %sum, 3.5
  %is_count = icmp eq i32 %count, 8
  call void @require(i1 %is_sum, i32 60)
  call void @require(i1 %is_count, i32 61)
  ret void
}

define void @pairs(double %x) {
  %split = call {double, i32} @llvm.frexp.f64.i32(double %x)
  %exponent = extractvalue {double, i32} %split, 1
  %is_exponent = icmp eq i32 %exponent, 3
  call void @require(i1 %is_exponent, i32 70)
  %short = fptrunc double %x to half
  %parts = call {half, half} @llvm.modf.f16(half %short)
  %whole = extractvalue {half, half} %parts, 1
  %is_whole = fcmp oeq half %whole, 6.0
  call void @require(i1 %is_whole, i32 71)
  %cube = call double @llvm.powi(double %x, i32 3)
  %called = call double @llvm.powi(double %x, i32 %exponent)
  %agree = fcmp oeq double %cube, %called
  call void @require(i1 %agree, i32 72)
  ret void
}

; Lane 1 is masked and lane 3 is past the length, so neither is divided by zero, stored or summed.
define void @predicated(<4 x i32> %divisors, i32 %length) {
  %slot = alloca <4 x i32>
  store <4 x i32> splat (i32 100), ptr %slot
  %mask = bitcast i4 13 to <4 x i1>
  %loaded = call <4 x i32> @llvm.vp.load(ptr %slot, <4 x i1> %mask, i32 %length)
  %quotients = call <4 x i32> @llvm.vp.udiv(<4 x i32> %loaded, <4 x i32> %divisors, <4 x i1> %mask, i32 %length)
  %doubled = call <4 x i32> @llvm.vp.add(<4 x i32> %quotients, <4 x i32> %quotients, <4 x i1> %mask, i32 %length)
  call void @llvm.vp.store(<4 x i32> %doubled, ptr %slot, <4 x i1> %mask, i32 %length)
  %all = load <4 x i32>, ptr %slot
  %sum = call i32 @llvm.vp.reduce.add(i32 1, <4 x i32> %all, <4 x i1> splat (i1 true), i32 %length)
  %is_sum = icmp eq i32 %sum, 161
  call void @require(i1 %is_sum, i32 80)
  ret void
}

; The dead branch would not link.
define void @questions(i32 %unknown) {
  %is_known = call i1 @llvm.is.constant(i32 %unknown)
  br i1 %is_known, label %dead, label %done
dead:
  call void @never_defined()
  br label %done
done:
  ret void
}

define i32 @main() {
  call void @aggregates(i1 true)
  call void @bulky_values()
  call void @constant_expressions(i1 true)
  call void @comparisons()
  call void @strict()
  call void @fixed_point(i8 6)
  call void @atomics()
  call void @pairs(double 6.5)
  call void @predicated(<4 x i32> <i32 5, i32 0, i32 10, i32 0>, i32 3)
  call void @questions(i32 1)
  ret i32 0
}
