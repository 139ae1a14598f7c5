; RUN: hone opt -S -verify-each --validate -passes=instcombine %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=instcombine %s

target datalayout = "n8:16:32:64"

; CHECK-LABEL: @truth_table(
; CHECK-NEXT:    [[R:%.+]] = xor i32 {{%a, %b|%b, %a}}
; CHECK-NEXT:    ret i32 [[R]]
define i32 @truth_table(i32 %a, i32 %b) {
  %either = or i32 %a, %b
  %both = and i32 %a, %b
  %not_both = xor i32 %both, -1
  %r = and i32 %either, %not_both
  ret i32 %r
}

; The shorter ((a ^ b) & m) ^ b reads b twice, and would let an undef b into bits that m takes from a.
; CHECK-LABEL: @merge_with_undef(
; CHECK:         or
define i32 @merge_with_undef(i32 %a, i32 %b, i32 %m) {
  %from_a = and i32 %a, %m
  %not_m = xor i32 %m, -1
  %from_b = and i32 %b, %not_m
  %r = or i32 %from_a, %from_b
  ret i32 %r
}

; CHECK-LABEL: @sum_of_multiples(
; CHECK-NEXT:    [[R:%.+]] = mul i32 %x, 7
; CHECK-NEXT:    ret i32 [[R]]
define i32 @sum_of_multiples(i32 %x, i32 %y) {
  %eight = shl i32 %x, 3
  %more = add i32 %eight, %y
  %less = sub i32 %more, %x
  %r = sub i32 %less, %y
  ret i32 %r
}

; CHECK-LABEL: @unread_bits(
; CHECK-NEXT:    %r = and i32 %x, 15
; CHECK-NEXT:    ret i32 %r
define i32 @unread_bits(i32 %x) {
  %high = add i32 %x, 256
  %r = and i32 %high, 15
  ret i32 %r
}

; A carry from bit 3 reaches bit 4.
; CHECK-LABEL: @carry_is_read(
; CHECK-NEXT:    add i32 %x, 8
define i32 @carry_is_read(i32 %x) {
  %sum = add i32 %x, 8
  %r = and i32 %sum, 48
  ret i32 %r
}

; CHECK-LABEL: @narrowed(
; CHECK-NEXT:    [[R:%.+]] = add i8 %a, %b
; CHECK-NEXT:    ret i8 [[R]]
define i8 @narrowed(i8 %a, i8 %b) {
  %wide_a = zext i8 %a to i32
  %wide_b = sext i8 %b to i32
  %sum = add i32 %wide_a, %wide_b
  %r = trunc i32 %sum to i8
  ret i8 %r
}

; The ninth bit of the sum is shifted into the result.
; CHECK-LABEL: @average_stays_wide(
; CHECK:         lshr i32
define i8 @average_stays_wide(i8 %a, i8 %b) {
  %wide_a = zext i8 %a to i32
  %wide_b = zext i8 %b to i32
  %sum = add i32 %wide_a, %wide_b
  %half = lshr i32 %sum, 1
  %r = trunc i32 %half to i8
  ret i8 %r
}

; CHECK-LABEL: @preimage(
; CHECK-NEXT:    [[R:%.+]] = icmp ult i32 %x, 50
; CHECK-NEXT:    ret i1 [[R]]
define i1 @preimage(i32 %x) {
  %tens = udiv i32 %x, 10
  %r = icmp ult i32 %tens, 5
  ret i1 %r
}

; A product that may wrap is not monotonic.
; CHECK-LABEL: @wrapping_product(
; CHECK-NEXT:    mul i32
define i1 @wrapping_product(i32 %x) {
  %product = mul i32 %x, 10
  %r = icmp ult i32 %product, 50
  ret i1 %r
}

; CHECK-LABEL: @is_digit(
; CHECK-NEXT:    [[OFFSET:%.+]] = add i8 %c, -48
; CHECK-NEXT:    [[R:%.+]] = icmp ult i8 [[OFFSET]], 10
; CHECK-NEXT:    ret i1 [[R]]
define i1 @is_digit(i8 %c) {
  %from = icmp sge i8 %c, 48
  %to = icmp sle i8 %c, 57
  %r = select i1 %from, i1 %to, i1 false
  ret i1 %r
}

; An `and` would be poison when %y is, even if %x decides.
; CHECK-LABEL: @lazy_and(
; CHECK:         select
define i1 @lazy_and(i8 %x, i8 %y) {
  %first = icmp eq i8 %x, 0
  %second = icmp eq i8 %y, 0
  %r = select i1 %first, i1 %second, i1 false
  ret i1 %r
}

; CHECK-LABEL: @three_way(
; CHECK-NEXT:    [[R:%.+]] = call i32 @llvm.scmp.i32.i64(i64 %a, i64 %b)
; CHECK-NEXT:    ret i32 [[R]]
define i32 @three_way(i64 %a, i64 %b) {
  %more = icmp sgt i64 %a, %b
  %less = icmp slt i64 %a, %b
  %one = zext i1 %more to i32
  %other = zext i1 %less to i32
  %r = sub i32 %one, %other
  ret i32 %r
}

; The two tests order the values differently.
; CHECK-LABEL: @mixed_signedness(
; CHECK-NOT:     cmp.i32
; CHECK:         ret i32
define i32 @mixed_signedness(i64 %a, i64 %b) {
  %more = icmp ugt i64 %a, %b
  %less = icmp slt i64 %a, %b
  %one = zext i1 %more to i32
  %other = zext i1 %less to i32
  %r = sub i32 %one, %other
  ret i32 %r
}

; CHECK-LABEL: @byte_swap(
; CHECK-NEXT:    [[R:%.+]] = call i32 @llvm.bswap.i32(i32 %x)
; CHECK-NEXT:    ret i32 [[R]]
define i32 @byte_swap(i32 %x) {
  %turned = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 16)
  %even = and i32 %turned, 16711935
  %up = shl i32 %even, 8
  %down = lshr i32 %turned, 8
  %odd = and i32 %down, 16711935
  %r = or i32 %up, %odd
  ret i32 %r
}

; CHECK-LABEL: @nots_cancel(
; CHECK-NEXT:    [[R:%.+]] = call i8 @llvm.smin.i8(i8 %a, i8 %b)
; CHECK-NEXT:    ret i8 [[R]]
define i8 @nots_cancel(i8 %a, i8 %b) {
  %not_a = xor i8 %a, -1
  %not_b = xor i8 %b, -1
  %most = call i8 @llvm.smax.i8(i8 %not_a, i8 %not_b)
  %r = xor i8 %most, -1
  ret i8 %r
}

; Constants are computed lane by lane.
; CHECK-LABEL: @lanes_differ(
; CHECK-NEXT:    [[R:%.+]] = lshr <2 x i8> %v, <i8 1, i8 3>
; CHECK-NEXT:    ret <2 x i8> [[R]]
define <2 x i8> @lanes_differ(<2 x i8> %v) {
  %r = udiv <2 x i8> %v, <i8 2, i8 8>
  ret <2 x i8> %r
}

; The condition must hold in every lane.
; CHECK-LABEL: @one_lane_fails(
; CHECK-NEXT:    udiv
define <2 x i8> @one_lane_fails(<2 x i8> %v) {
  %r = udiv <2 x i8> %v, <i8 2, i8 7>
  ret <2 x i8> %r
}

; Both shifts outlive the `or`, so the rule would add an instruction.
; CHECK-LABEL: @would_grow(
; CHECK:         or i32 %high_x, %high_y
define i32 @would_grow(i32 %x, i32 %y, i32 %n) {
  %high_x = shl i32 %x, %n
  %high_y = shl i32 %y, %n
  call void @use(i32 %high_x, i32 %high_y)
  %r = or i32 %high_x, %high_y
  ret i32 %r
}

; CHECK-LABEL: @extended_from_two_widths(
; CHECK-NEXT:    sext i8 %y to i16
; CHECK-NEXT:    icmp slt i16
define i1 @extended_from_two_widths(i16 %x, i8 %y) {
  %wide_x = sext i16 %x to i32
  %wide_y = sext i8 %y to i32
  %r = icmp slt i32 %wide_x, %wide_y
  ret i1 %r
}

; CHECK-LABEL: @zero_extended_from_two_widths(
; CHECK-NEXT:    zext i8 %y to i16
; CHECK-NEXT:    icmp ult i16
define i1 @zero_extended_from_two_widths(i16 %x, i8 %y) {
  %wide_x = zext i16 %x to i32
  %wide_y = zext i8 %y to i32
  %r = icmp ult i32 %wide_x, %wide_y
  ret i1 %r
}

; CHECK-LABEL: @test_of_shifted_bits(
; CHECK-NEXT:    [[BITS:%.+]] = and i32 %x, 5
; CHECK-NEXT:    icmp eq i32 [[BITS]], 4
define i1 @test_of_shifted_bits(i32 %x) {
  %up = shl i32 %x, 4
  %bits = and i32 %up, 80
  %r = icmp eq i32 %bits, 64
  ret i1 %r
}

; Different functions are no common operation.
; CHECK-LABEL: @different_intrinsics(
; CHECK:         select i1 %c, i32 %least, i32 %most
define i32 @different_intrinsics(i1 %c, i32 %a, i32 %b) {
  %least = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %most = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %r = select i1 %c, i32 %least, i32 %most
  ret i32 %r
}

; CHECK-LABEL: @rounds_up(
; CHECK:         [[SUM:%.+]] = add nuw {{.*}}i32 %x, 7
; CHECK-NEXT:    lshr i32 [[SUM]], 3
define i32 @rounds_up(i32 range(i32 0, 1000) %x) {
  %whole = lshr i32 %x, 3
  %rest = and i32 %x, 7
  %has_rest = icmp ne i32 %rest, 0
  %extra = zext i1 %has_rest to i32
  %r = add i32 %whole, %extra
  ret i32 %r
}

; CHECK-LABEL: @common_factor(
; CHECK-NEXT:    udiv i32 %x, 3
; CHECK-NEXT:    udiv i32 %y, 5
define void @common_factor(i32 %x, i32 %y) {
  %shifted = shl nuw i32 %x, 2
  %third = udiv i32 %shifted, 12
  %tripled = mul nuw i32 %y, 3
  %fifth = udiv i32 %tripled, 15
  call void @use(i32 %third, i32 %fifth)
  ret void
}

; CHECK-LABEL: @wide_count(
; CHECK-NEXT:    ret i1 false
define i1 @wide_count(i100 %x) {
  %count = call i100 @llvm.ctpop.i100(i100 %x)
  %r = icmp ugt i100 %count, 100
  ret i1 %r
}

declare void @use(i32, i32)
