; Each vector has the last value that keeps the flag's promise, and then the first that breaks it.
; RUN: split-file %s %t
; RUN: hone validate %t/flagged.ll %t/results.ll | FileCheck %s
; RUN: hone validate %t/results.ll %t/flagged.ll | FileCheck %s
; CHECK: checked 9 of 9 functions; 0 refuted

;--- flagged.ll
define <2 x i8> @add_nsw() {
  %r = add nsw <2 x i8> <i8 100, i8 100>, <i8 27, i8 28>
  ret <2 x i8> %r
}

define <2 x i64> @sub_nuw() {
  %r = sub nuw <2 x i64> <i64 5, i64 5>, <i64 5, i64 6>
  ret <2 x i64> %r
}

define <2 x i65> @mul_nsw() {
  %r = mul nsw <2 x i65> <i65 -4294967296, i65 4294967296>, splat (i65 4294967296)
  ret <2 x i65> %r
}

define <2 x i8> @shl_nsw() {
  %r = shl nsw <2 x i8> <i8 -1, i8 1>, splat (i8 7)
  ret <2 x i8> %r
}

define <2 x i8> @exact() {
  %r = ashr exact <2 x i8> <i8 -8, i8 -7>, splat (i8 2)
  ret <2 x i8> %r
}

define <2 x i8> @disjoint() {
  %r = or disjoint <2 x i8> <i8 4, i8 5>, splat (i8 3)
  ret <2 x i8> %r
}

define <2 x i8> @trunc_nsw() {
  %r = trunc nsw <2 x i32> <i32 -128, i32 128> to <2 x i8>
  ret <2 x i8> %r
}

define <2 x i1> @samesign() {
  %r = icmp samesign ult <2 x i8> zeroinitializer, <i8 127, i8 -128>
  ret <2 x i1> %r
}

define <2 x half> @ninf() {
  %r = fadd ninf <2 x half> splat (half 65504.0), <half 15.0, half 16.0>
  ret <2 x half> %r
}

;--- results.ll
define <2 x i8> @add_nsw() {
  ret <2 x i8> <i8 127, i8 poison>
}

define <2 x i64> @sub_nuw() {
  ret <2 x i64> <i64 0, i64 poison>
}

define <2 x i65> @mul_nsw() {
  ret <2 x i65> <i65 -18446744073709551616, i65 poison>
}

define <2 x i8> @shl_nsw() {
  ret <2 x i8> <i8 -128, i8 poison>
}

define <2 x i8> @exact() {
  ret <2 x i8> <i8 -2, i8 poison>
}

define <2 x i8> @disjoint() {
  ret <2 x i8> <i8 7, i8 poison>
}

define <2 x i8> @trunc_nsw() {
  ret <2 x i8> <i8 -128, i8 poison>
}

define <2 x i1> @samesign() {
  ret <2 x i1> <i1 true, i1 poison>
}

define <2 x half> @ninf() {
  ret <2 x half> <half 0xH7BFF, half poison>
}
