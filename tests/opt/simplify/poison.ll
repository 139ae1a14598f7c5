; Rewrites that must not make poison where there was none.
; RUN: hone opt -S -verify-each --validate -passes=instcombine %s | FileCheck %s

declare { i1, i1 } @pair()

; The second member may be poison though the first is not.
; CHECK-LABEL: @members_of_a_result(
; CHECK:         select i1 %first, i1 %second, i1 false
define i1 @members_of_a_result() {
  %pair = call { i1, i1 } @pair()
  %first = extractvalue { i1, i1 } %pair, 0
  %second = extractvalue { i1, i1 } %pair, 1
  %both = select i1 %first, i1 %second, i1 false
  ret i1 %both
}

; These two are poison together.
; CHECK-LABEL: @members_of_an_overflow(
; CHECK:         and i1
define i1 @members_of_an_overflow(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 %y)
  %product = extractvalue { i8, i1 } %pair, 0
  %overflows = extractvalue { i8, i1 } %pair, 1
  %is_zero = icmp eq i8 %product, 0
  %both = select i1 %overflows, i1 %is_zero, i1 false
  ret i1 %both
}

; CHECK-LABEL: @attribute_follows_its_argument(
; CHECK-NEXT:    @llvm.umin.i8(i8 %x, i8 range(i8 0, 10) 5)
define i8 @attribute_follows_its_argument(i8 %x) {
  %least = call i8 @llvm.umin.i8(i8 range(i8 0, 10) 5, i8 %x)
  ret i8 %least
}

; The ranges speak of different values, so neither call stands for the other.
; CHECK-LABEL: @commuted_under_attributes(
; CHECK-COUNT-2: @llvm.umin.i8
define i8 @commuted_under_attributes(i8 %x, i8 %y, i1 %c) {
  %first = call i8 @llvm.umin.i8(i8 range(i8 0, 10) %y, i8 %x)
  %second = call i8 @llvm.umin.i8(i8 range(i8 0, 10) %x, i8 %y)
  %chosen = select i1 %c, i8 %first, i8 %second
  ret i8 %chosen
}

; CHECK-LABEL: @attribute_of_a_magnitude(
; CHECK-NEXT:    @llvm.cos.f32(float %x)
define float @attribute_of_a_magnitude(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %cosine = call float @llvm.cos.f32(float nofpclass(nnorm) %magnitude)
  ret float %cosine
}

; With %y at 1 the `or` gives %odd, but is not disjoint.
; CHECK-LABEL: @arm_loses_its_flag(
; CHECK-NOT:     disjoint
; CHECK:         ret i8
define i8 @arm_loses_its_flag(i8 %x, i8 %y) {
  %odd = or i8 %x, 1
  %joined = or disjoint i8 %odd, %y
  %is_one = icmp eq i8 %y, 1
  %chosen = select i1 %is_one, i8 %odd, i8 %joined
  ret i8 %chosen
}

; CHECK-LABEL: @arm_keeps_its_flag(
; CHECK-NEXT:    [[R:%.+]] = or disjoint i8 %x, %y
; CHECK-NEXT:    ret i8 [[R]]
define i8 @arm_keeps_its_flag(i8 %x, i8 %y) {
  %joined = or disjoint i8 %x, %y
  %is_zero = icmp eq i8 %y, 0
  %chosen = select i1 %is_zero, i8 %x, i8 %joined
  ret i8 %chosen
}

; Reversing moves the poison lane.
; CHECK-LABEL: @reversed_partial_splat(
; CHECK:         @llvm.vector.reverse
define <4 x i8> @reversed_partial_splat(i8 %x) {
  %first = insertelement <4 x i8> poison, i8 %x, i32 0
  %most = shufflevector <4 x i8> %first, <4 x i8> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 poison>
  %reversed = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %most)
  ret <4 x i8> %reversed
}

; CHECK-LABEL: @reversed_splat(
; CHECK-NOT:     @llvm.vector.reverse
; CHECK:         ret <4 x i8> %all
define <4 x i8> @reversed_splat(<4 x i8> %v) {
  %all = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> zeroinitializer
  %reversed = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %all)
  ret <4 x i8> %reversed
}

; The select hides the poison lane where %x is set.
; CHECK-LABEL: @hidden_lane_of_a_not(
; CHECK-NEXT:    xor <2 x i1> %x, splat (i1 true)
define <2 x i1> @hidden_lane_of_a_not(<2 x i1> %x) {
  %not = xor <2 x i1> %x, <i1 true, i1 poison>
  %chosen = select <2 x i1> %x, <2 x i1> zeroinitializer, <2 x i1> %not
  ret <2 x i1> %chosen
}

; The base may have another sign than the address.
; CHECK-LABEL: @sign_of_a_base(
; CHECK-NEXT:    icmp eq ptr %p, null
define i1 @sign_of_a_base(ptr %p, i64 %i) {
  %address = getelementptr inbounds i8, ptr %p, i64 %i
  %is_null = icmp samesign eq ptr %address, null
  ret i1 %is_null
}
