; RUN: hone opt -S -verify-each --validate -passes=instcombine %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=instcombine %s

; CHECK-LABEL: @one_rounding(
; CHECK-NEXT:    [[R:%.+]] = fadd float %a, %b
; CHECK-NEXT:    ret float [[R]]
define float @one_rounding(float %a, float %b) {
  %wide_a = fpext float %a to double
  %wide_b = fpext float %b to double
  %sum = fadd double %wide_a, %wide_b
  %r = fptrunc double %sum to float
  ret float %r
}

; 0.1 as a double is no float.
; CHECK-LABEL: @inexact_constant(
; CHECK:         fadd double
define float @inexact_constant(float %a) {
  %wide = fpext float %a to double
  %sum = fadd double %wide, 0.1
  %r = fptrunc double %sum to float
  ret float %r
}

; CHECK-LABEL: @compare_as_integer(
; CHECK-NEXT:    icmp slt i32 %x, 3
define i1 @compare_as_integer(i32 %x) {
  %real = sitofp i32 %x to double
  %r = fcmp olt double %real, 2.5
  ret i1 %r
}

; A float cannot hold every i32.
; CHECK-LABEL: @lossy_round_trip(
; CHECK-NEXT:    sitofp
define i32 @lossy_round_trip(i32 %x) {
  %real = sitofp i32 %x to float
  %r = fptosi float %real to i32
  ret i32 %r
}

; CHECK-LABEL: @exact_reciprocal(
; CHECK-NEXT:    fmul double %x, 2.500000e-01
define double @exact_reciprocal(double %x) {
  %r = fdiv double %x, 4.0
  ret double %r
}

; A third is rounded.
; CHECK-LABEL: @inexact_reciprocal(
; CHECK-NEXT:    fdiv double
define double @inexact_reciprocal(double %x) {
  %r = fdiv double %x, 3.0
  ret double %r
}

; CHECK-LABEL: @blend(
; CHECK-NEXT:    [[R:%.+]] = add <4 x i32> %v, <i32 1, i32 0, i32 3, i32 0>
; CHECK-NEXT:    ret <4 x i32> [[R]]
define <4 x i32> @blend(<4 x i32> %v) {
  %sum = add <4 x i32> %v, <i32 1, i32 2, i32 3, i32 4>
  %r = shufflevector <4 x i32> %sum, <4 x i32> %v, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; CHECK-LABEL: @moved_lanes(
; CHECK-NEXT:    [[R:%.+]] = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
; CHECK-NEXT:    ret <2 x i32> [[R]]
define <2 x i32> @moved_lanes(<2 x i32> %v) {
  %low = extractelement <2 x i32> %v, i32 0
  %high = extractelement <2 x i32> %v, i32 1
  %half = insertelement <2 x i32> poison, i32 %high, i32 0
  %r = insertelement <2 x i32> %half, i32 %low, i32 1
  ret <2 x i32> %r
}

; Dividing before the shuffle would divide by a lane that the program never used.
; CHECK-LABEL: @unread_divisor(
; CHECK:         udiv <2 x i32> %first_a, %first_b
define <2 x i32> @unread_divisor(<2 x i32> %a, <2 x i32> %b) {
  %first_a = shufflevector <2 x i32> %a, <2 x i32> poison, <2 x i32> zeroinitializer
  %first_b = shufflevector <2 x i32> %b, <2 x i32> poison, <2 x i32> zeroinitializer
  %r = udiv <2 x i32> %first_a, %first_b
  ret <2 x i32> %r
}

; CHECK-LABEL: @reassembled(
; CHECK-NEXT:    ret { i32, i8 } %pair
define { i32, i8 } @reassembled({ i32, i8 } %pair) {
  %first = extractvalue { i32, i8 } %pair, 0
  %second = extractvalue { i32, i8 } %pair, 1
  %half = insertvalue { i32, i8 } undef, i32 %first, 0
  %r = insertvalue { i32, i8 } %half, i8 %second, 1
  ret { i32, i8 } %r
}

; CHECK-LABEL: @only_the_overflow(
; CHECK-NEXT:    icmp ugt i8 %x, 25
define i1 @only_the_overflow(i8 %x) {
  %pair = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 10)
  %r = extractvalue { i8, i1 } %pair, 1
  ret i1 %r
}

; The lane is read, however wide its index is written.
; CHECK-LABEL: @wide_index(
; CHECK:         insertelement <2 x i8> {{.*}}, i8 %x
define <2 x i8> @wide_index(<2 x i8> %v, i8 %x) {
  %inserted = insertelement <2 x i8> %v, i8 %x, i128 0
  %splat = shufflevector <2 x i8> %inserted, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %splat
}

; An fcmp would raise an exception on a signaling NaN.
; CHECK-LABEL: @strict_class_tests(
; CHECK-NOT:     fcmp
; CHECK:         ret i1
define i1 @strict_class_tests(float %x) strictfp {
  %signals = call i1 @llvm.is.fpclass.f32(float %x, i32 1) strictfp
  %is_quiet = call i1 @llvm.is.fpclass.f32(float %x, i32 2) strictfp
  %is_nan = or i1 %signals, %is_quiet
  ret i1 %is_nan
}
