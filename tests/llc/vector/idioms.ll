; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: average:
; CHECK:         pavgb %xmm1, %xmm0
; CHECK-NEXT:    ret
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %raised = add <16 x i16> %x, splat (i16 1)
  %sum = add <16 x i16> %raised, %y
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %narrow = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %narrow
}

; CHECK-LABEL: saturates:
; CHECK-NOT:     pcmp
; CHECK:         packssdw %xmm1, %xmm0
; CHECK-NEXT:    ret
define <8 x i16> @saturates(<8 x i32> %a) {
  %above = call <8 x i32> @llvm.smax(<8 x i32> %a, <8 x i32> splat (i32 -32768))
  %within = call <8 x i32> @llvm.smin(<8 x i32> %above, <8 x i32> splat (i32 32767))
  %narrow = trunc <8 x i32> %within to <8 x i16>
  ret <8 x i16> %narrow
}

; CHECK-LABEL: total_distance:
; CHECK:         psadbw
define i32 @total_distance(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %difference = sub <16 x i32> %x, %y
  %distance = call <16 x i32> @llvm.abs(<16 x i32> %difference, i1 true)
  %total = call i32 @llvm.vector.reduce.add(<16 x i32> %distance)
  ret i32 %total
}

; psadbw would put the amounts in other lanes, and the store sees those.
; CHECK-LABEL: lanes_are_seen:
; CHECK-NOT:     psadbw
; CHECK:         ret
define i32 @lanes_are_seen(<4 x i8> %a, <4 x i8> %b, <4 x i32> %start, ptr %p) {
  %x = zext <4 x i8> %a to <4 x i32>
  %y = zext <4 x i8> %b to <4 x i32>
  %difference = sub <4 x i32> %x, %y
  %distance = call <4 x i32> @llvm.abs(<4 x i32> %difference, i1 true)
  %sums = add <4 x i32> %start, %distance
  store <4 x i32> %sums, ptr %p
  %total = call i32 @llvm.vector.reduce.add(<4 x i32> %sums)
  ret i32 %total
}

; CHECK-LABEL: product_of_halves:
; CHECK-NOT:     pand
; CHECK:         pshufd
; CHECK-NEXT:    pmuludq
; CHECK-NOT:     pmuludq
; CHECK:         ret
define <2 x i64> @product_of_halves(<2 x i64> %a) {
  %low = and <2 x i64> %a, splat (i64 4294967295)
  %halves = bitcast <2 x i64> %a to <4 x i32>
  %upper = and <4 x i32> %halves, <i32 0, i32 -1, i32 poison, i32 -1>
  %moved = shufflevector <4 x i32> %upper, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 0>
  %high = bitcast <4 x i32> %moved to <2 x i64>
  %product = mul <2 x i64> %low, %high
  ret <2 x i64> %product
}
