; RUN: hone opt -S %s | FileCheck %s --implicit-check-not=llvm.x86

declare <2 x i64> @llvm.x86.sse2.pmulu.dq(<4 x i32>, <4 x i32>)
declare <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32>, <4 x i32>)
declare <4 x float> @llvm.x86.sse.sub.ss(<4 x float>, <4 x float>)
declare <2 x double> @llvm.x86.sse2.sqrt.sd(<2 x double>)

; CHECK-LABEL: @unsigned_product(
; CHECK-COUNT-2: and <2 x i64> {{.*}}, splat (i64 4294967295)
; CHECK-NEXT:    mul <2 x i64>
define <2 x i64> @unsigned_product(<4 x i32> %a, <4 x i32> %b) {
  %product = call <2 x i64> @llvm.x86.sse2.pmulu.dq(<4 x i32> %a, <4 x i32> %b)
  ret <2 x i64> %product
}

; CHECK-LABEL: @signed_product(
; CHECK-COUNT-2: ashr <2 x i64> {{.*}}, splat (i64 32)
; CHECK-NEXT:    mul <2 x i64>
define <2 x i64> @signed_product(<4 x i32> %a, <4 x i32> %b) {
  %product = call <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32> %a, <4 x i32> %b)
  ret <2 x i64> %product
}

; CHECK-LABEL: @difference(
; CHECK-NEXT:    [[A:%.+]] = extractelement <4 x float> %a, i{{32|64}} 0
; CHECK-NEXT:    [[B:%.+]] = extractelement <4 x float> %b, i{{32|64}} 0
; CHECK-NEXT:    [[LANE:%.+]] = fsub float [[A]], [[B]]
; CHECK-NEXT:    insertelement <4 x float> %a, float [[LANE]], i{{32|64}} 0
define <4 x float> @difference(<4 x float> %a, <4 x float> %b) {
  %result = call <4 x float> @llvm.x86.sse.sub.ss(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %result
}

; CHECK-LABEL: @root(
; CHECK:         [[LANE:%.+]] = call double @llvm.sqrt.f64(
; CHECK-NEXT:    insertelement <2 x double> %a, double [[LANE]], i{{32|64}} 0
define <2 x double> @root(<2 x double> %a) {
  %result = call <2 x double> @llvm.x86.sse2.sqrt.sd(<2 x double> %a)
  ret <2 x double> %result
}
