; Rewrites of arithmetic and control flow. test_planted_bugs.py describes the format.

define i32 @reassociate(i32 %x) {
  %a = add nsw i32 %x, 2147483000
  %b = add nsw i32 %a, 1000
  ret i32 %b
}
; AFTER
define i32 @reassociate(i32 %x) {
  %b = add i32 %x, -2147483296
  ret i32 %b
}
; BUG nsw kept when the constants overflow: add i32 => add nsw i32

define i64 @common_sum(i64 %x, i64 %y, i1 %c) {
  %a = add nuw i64 %x, %y
  %b = add i64 %x, %y
  %r = select i1 %c, i64 %a, i64 %b
  ret i64 %r
}
; AFTER
define i64 @common_sum(i64 %x, i64 %y, i1 %c) {
  %a = add i64 %x, %y
  ret i64 %a
}
; BUG flags not intersected: add i64 => add nuw i64

define i32 @negate_constant(i32 %x) {
  %r = sub nsw i32 %x, -2147483648
  ret i32 %r
}
; AFTER
define i32 @negate_constant(i32 %x) {
  %r = add i32 %x, -2147483648
  ret i32 %r
}
; BUG nsw kept on negating the least value: add i32 => add nsw i32

define i32 @halve(i32 %x) {
  %r = sdiv i32 %x, 8
  ret i32 %r
}
; AFTER
define i32 @halve(i32 %x) {
  %sign = ashr i32 %x, 31
  %bias = lshr i32 %sign, 29
  %sum = add i32 %x, %bias
  %r = ashr i32 %sum, 3
  ret i32 %r
}
; BUG rounding toward minus infinity: ashr i32 %sum => ashr i32 %x
; BUG logical shift of a signed value: %r = ashr => %r = lshr
; BUG invented exact: %r = ashr => %r = ashr exact

define i32 @divide_by_seven(i32 %x) {
  %r = udiv i32 %x, 7
  ret i32 %r
}
; AFTER
define i32 @divide_by_seven(i32 %x) {
  %wide = zext i32 %x to i128
  %product = mul i128 %wide, 4908534053
  %shifted = lshr i128 %product, 35
  %r = trunc i128 %shifted to i32
  ret i32 %r
}
; BUG a multiplier that is one bit short: 4908534053 => 4908534056
; BUG sign extension for an unsigned division: zext => sext

define i1 @in_range(i32 %x) {
  %low = icmp sge i32 %x, 1000
  %high = icmp sle i32 %x, 70000
  %r = and i1 %low, %high
  ret i1 %r
}
; AFTER
define i1 @in_range(i32 %x) {
  %offset = add i32 %x, -1000
  %r = icmp ult i32 %offset, 69001
  ret i1 %r
}
; BUG range one too short: 69001 => 69000
; BUG range one too long: ult => ule
; BUG signed range test: ult => slt
; BUG invented samesign: icmp ult => icmp samesign ult

define i1 @swap_compare(i64 %x, i64 %y) {
  %c = icmp slt i64 %x, %y
  %r = xor i1 %c, true
  ret i1 %r
}
; AFTER
define i1 @swap_compare(i64 %x, i64 %y) {
  %r = icmp sge i64 %x, %y
  ret i1 %r
}
; BUG swapped for inverted: sge => sgt

define i1 @logical_and(i1 %a, i32 %x) {
  %b = icmp ult i32 %x, 5
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
; AFTER
define i1 @logical_and(i1 %a, i32 %x) {
  %f = freeze i32 %x
  %b = icmp ult i32 %f, 5
  %r = and i1 %a, %b
  ret i1 %r
}
; BUG select made an and without freeze: ult i32 %f => ult i32 %x

define i32 @rotate(i32 %x, i32 %n) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)
  ret i32 %r
}
; AFTER
define i32 @rotate(i32 %x, i32 %n) {
  %left = and i32 %n, 31
  %negated = sub i32 32, %left
  %right = and i32 %negated, 31
  %high = shl i32 %x, %left
  %low = lshr i32 %x, %right
  %r = or i32 %high, %low
  ret i32 %r
}
; BUG a shift by the whole width: lshr i32 %x, %right => lshr i32 %x, %negated
; BUG invented disjoint: or i32 => or disjoint i32

define i32 @absolute(i32 %x) {
  %c = icmp slt i32 %x, 0
  %n = sub i32 0, %x
  %r = select i1 %c, i32 %n, i32 %x
  ret i32 %r
}
; AFTER
define i32 @absolute(i32 %x) {
  %r = call i32 @llvm.abs.i32(i32 %x, i1 false)
  ret i32 %r
}
; BUG abs of the least value made poison: i1 false => i1 true
; BUG a range that leaves out the least value: define i32 => define range(i32 0, -2147483648) i32

define i17 @narrow(i17 %x, i17 %y) {
  %a = sext i17 %x to i64
  %b = sext i17 %y to i64
  %p = mul nsw i64 %a, %b
  %r = trunc i64 %p to i17
  ret i17 %r
}
; AFTER
define i17 @narrow(i17 %x, i17 %y) {
  %r = mul i17 %x, %y
  ret i17 %r
}
; BUG nsw kept after narrowing: mul i17 => mul nsw i17

define double @add_zero(double %x) {
  %a = fadd double %x, 0.0
  %r = fmul double %a, 1.0
  ret double %r
}
; AFTER
define double @add_zero(double %x) {
  %a = fadd double %x, 0.0
  ret double %a
}
; BUG the sign of zero lost: ret double %a => ret double %x

define i1 @not_less(float %x, float %y) {
  %c = fcmp olt float %x, %y
  %r = xor i1 %c, true
  ret i1 %r
}
; AFTER
define i1 @not_less(float %x, float %y) {
  %r = fcmp uge float %x, %y
  ret i1 %r
}
; BUG NaN forgotten: uge => oge
; BUG invented ninf: fcmp uge => fcmp ninf uge

define float @divide_real(float %x) {
  %a = fdiv float %x, 4.0
  %r = fdiv float %a, 3.0
  ret float %r
}
; AFTER
define float @divide_real(float %x) {
  %a = fmul float %x, 0.25
  %r = fdiv float %a, 3.0
  ret float %r
}
; BUG an inexact reciprocal: fdiv float %a, 3.0 => fmul float %a, 0x3FD5555560000000

define <4 x i32> @shuffles(<4 x i32> %v, <4 x i32> %w) {
  %a = shufflevector <4 x i32> %v, <4 x i32> %w, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i32> %r
}
; AFTER
define <4 x i32> @shuffles(<4 x i32> %v, <4 x i32> %w) {
  %r = shufflevector <4 x i32> %v, <4 x i32> %w, <4 x i32> <i32 5, i32 0, i32 7, i32 2>
  ret <4 x i32> %r
}
; BUG a lane from the wrong vector: i32 7 => i32 3
; BUG a used lane made poison: i32 2> => i32 poison>

define i32 @guarded_division(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %done, label %divide
divide:
  %q = udiv i32 %x, %y
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %q, %divide ]
  ret i32 %r
}
; AFTER
define i32 @guarded_division(i32 %x, i32 %y) {
  %zero = icmp eq i32 %y, 0
  %safe = call i32 @llvm.umax.i32(i32 %y, i32 1)
  %q = udiv i32 %x, %safe
  %r = select i1 %zero, i32 %x, i32 %q
  ret i32 %r
}
; BUG a speculated division: %x, %safe => %x, %y
; BUG arms exchanged: i32 %x, i32 %q => i32 %q, i32 %x

define i32 @guarded_remainder(i32 %x, i1 %c) {
entry:
  br i1 %c, label %divide, label %done
divide:
  %q = srem i32 %x, -1
  br label %done
done:
  %r = phi i32 [ 1, %entry ], [ %q, %divide ]
  ret i32 %r
}
; AFTER
define i32 @guarded_remainder(i32 %x, i1 %c) {
  %q = and i32 %x, 0
  %r = select i1 %c, i32 %q, i32 1
  ret i32 %r
}
; BUG a speculated division that overflows: and i32 %x, 0 => srem i32 %x, -1

define i32 @select_to_branch(i1 %c, i32 %x) {
  %r = select i1 %c, i32 %x, i32 7
  ret i32 %r
}
; AFTER
define i32 @select_to_branch(i1 %c, i32 %x) {
  %f = freeze i1 %c
  br i1 %f, label %yes, label %no
yes:
  ret i32 %x
no:
  ret i32 7
}
; BUG a new branch on poison: br i1 %f => br i1 %c
; BUG invented noundef: define i32 => define noundef i32

define i32 @switch_to_mask(i32 %x) {
  switch i32 %x, label %no [ i32 3, label %yes
                             i32 9, label %yes
                             i32 30, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}
; AFTER
define i32 @switch_to_mask(i32 %x) {
  %small = icmp ult i32 %x, 32
  %shifted = lshr i32 1073742344, %x
  %bit = and i32 %shifted, 1
  %r = select i1 %small, i32 %bit, i32 0
  ret i32 %r
}
; BUG a case left out: 1073742344 => 520
; BUG a signed range check: ult => slt
