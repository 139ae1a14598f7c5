; RUN: hone opt -S --validate -passes=gvn %s | FileCheck %s

; Poison in the upper half would make all of the wide value poison.
; CHECK-LABEL: @may_be_poison(
; CHECK:       %narrow = load i32
; CHECK:       %lanes = load <2 x i32>
define i64 @may_be_poison(ptr %p, ptr noalias %a, ptr noalias %b) {
  %wide = load i64, ptr %p
  %narrow = load i32, ptr %p
  %lanes = load <2 x i32>, ptr %p
  store i32 %narrow, ptr %a
  store <2 x i32> %lanes, ptr %b
  ret i64 %wide
}

; CHECK-LABEL: @defined(
; CHECK:       trunc i64 %wide to i32
define i64 @defined(ptr %p, ptr %a) {
  %wide = load i64, ptr %p, !noundef !{}
  %narrow = load i32, ptr %p
  store i32 %narrow, ptr %a
  ret i64 %wide
}

; CHECK-LABEL: @whole_lane(
; CHECK:       extractelement <2 x i32> %lanes
define <2 x i32> @whole_lane(ptr %p, ptr %a) {
  %lanes = load <2 x i32>, ptr %p
  %narrow = load i32, ptr %p
  store i32 %narrow, ptr %a
  ret <2 x i32> %lanes
}
