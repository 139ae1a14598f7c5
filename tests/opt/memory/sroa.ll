; RUN: hone opt -S -validate -passes=sroa %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: sed 's/^target datalayout = "e/target datalayout = "E/' %s | hone opt -S -validate -passes=sroa | FileCheck %s --check-prefixes=CHECK,BIG

target datalayout = "e"

declare void @escape(ptr)
declare void @peek(ptr readonly captures(none))

; The copies take their types from the far end of the chain, and the unread field is never loaded.
; CHECK-LABEL: @chain_of_copies(
; CHECK-NEXT:    [[FIELD:%.+]] = getelementptr inbounds i8, ptr %in, i64 8
; CHECK-NEXT:    [[VALUE:%.+]] = load ptr, ptr [[FIELD]], align 8
; CHECK-NEXT:    ret ptr [[VALUE]]
define ptr @chain_of_copies(ptr %in) {
  %first = alloca [16 x i8], align 8
  %second = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr align 8 %in, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 16, i1 false)
  %field = getelementptr i8, ptr %second, i64 8
  %v = load ptr, ptr %field
  ret ptr %v
}

; CHECK-LABEL: @struct_passed_as_integer(
; LITTLE-NEXT:   [[HIGH:%.+]] = lshr i64 %both, 32
; LITTLE-NEXT:   [[FIELD:%.+]] = trunc i64 [[HIGH]] to i32
; BIG-NEXT:      [[FIELD:%.+]] = trunc i64 %both to i32
; CHECK-NEXT:    ret i32 [[FIELD]]
define i32 @struct_passed_as_integer(i64 %both) {
  %pair = alloca { i32, i32 }
  store i64 %both, ptr %pair
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  %v = load i32, ptr %second
  ret i32 %v
}

; CHECK-LABEL: @filled(
; CHECK-NEXT:    ret float 0x3820202020000000
define float @filled() {
  %array = alloca [100 x float]
  call void @llvm.memset.p0.i64(ptr %array, i8 1, i64 400, i1 false)
  %element = getelementptr float, ptr %array, i64 50
  %v = load float, ptr %element
  ret float %v
}

; CHECK-LABEL: @lane(
; CHECK-NEXT:    [[NEW:%.+]] = insertelement <4 x float> %vector, float %x, i{{32|64}} 2
; CHECK-NEXT:    ret <4 x float> [[NEW]]
define <4 x float> @lane(<4 x float> %vector, float %x) {
  %slot = alloca <4 x float>
  store <4 x float> %vector, ptr %slot
  %third = getelementptr float, ptr %slot, i64 2
  store float %x, ptr %third
  %v = load <4 x float>, ptr %slot
  ret <4 x float> %v
}

; CHECK-LABEL: @aggregate(
; CHECK-NEXT:    [[MEMBER:%.+]] = extractvalue { i8, [2 x i32] } %whole, 1, 1
; CHECK-NEXT:    ret i32 [[MEMBER]]
define i32 @aggregate({ i8, [2 x i32] } %whole) {
  %slot = alloca { i8, [2 x i32] }
  store { i8, [2 x i32] } %whole, ptr %slot
  %last = getelementptr i8, ptr %slot, i64 8
  %v = load i32, ptr %last
  ret i32 %v
}

; A byte that is copied keeps all its bits, though it is also read as an i1.
; CHECK-LABEL: @copied_flag(
; CHECK-NEXT:    [[BYTE:%.+]] = load i8, ptr %in
; CHECK-NEXT:    store i8 [[BYTE]], ptr %out
define i1 @copied_flag(ptr %in, ptr %out) {
  %flag = alloca i1
  call void @llvm.memcpy.p0.p0.i64(ptr %flag, ptr %in, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %flag, i64 1, i1 false)
  %v = load i1, ptr %flag
  ret i1 %v
}

; The volatile field stays in memory, as aligned as it was. The other goes.
; CHECK-LABEL: @volatile_field(
; CHECK-NEXT:    [[KEPT:%.+]] = alloca i32, align 4
; CHECK-NEXT:    store volatile i32 2, ptr [[KEPT]], align 4
; CHECK-NEXT:    ret i32 1
define i32 @volatile_field() {
  %pair = alloca { i32, i32 }, align 8
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 1, ptr %pair
  store volatile i32 2, ptr %second, align 4
  %v = load i32, ptr %pair
  ret i32 %v
}

; The callee needs the store, but cannot change what it stored.
; CHECK-LABEL: @only_read_elsewhere(
; CHECK:         store i32 5, ptr %x
; CHECK-NEXT:    call void @peek(ptr %x)
; CHECK-NEXT:    ret i32 5
define i32 @only_read_elsewhere() {
  %x = alloca i32
  store i32 5, ptr %x
  call void @peek(ptr %x)
  %v = load i32, ptr %x
  ret i32 %v
}

; From the second field the callee can reach the first.
; CHECK-LABEL: @field_escapes(
; CHECK:         %v = load i32, ptr %pair
define i32 @field_escapes() {
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 1, ptr %pair
  call void @escape(ptr %second)
  %v = load i32, ptr %pair
  ret i32 %v
}

; The index may name either element.
; CHECK-LABEL: @variable_index(
; CHECK:         alloca [2 x i32]
define i32 @variable_index(i64 %i) {
  %array = alloca [2 x i32]
  store i64 0, ptr %array
  %element = getelementptr i32, ptr %array, i64 %i
  %v = load i32, ptr %element
  ret i32 %v
}

; The accesses overlap, so they share one integer. Poison in either must stay out of the other's bytes.
; CHECK-LABEL: @overlapping(
; CHECK-NOT:     alloca
; CHECK:         freeze i16 %b
define i8 @overlapping(i16 %a, i16 %b) {
  %bytes = alloca [3 x i8]
  %second = getelementptr i8, ptr %bytes, i64 1
  store i16 %a, ptr %bytes, align 1
  store i16 %b, ptr %second, align 1
  %v = load i8, ptr %bytes
  ret i8 %v
}

; Kept as two wide lanes, poison in the first narrow one would reach the second.
; CHECK-LABEL: @two_vector_types(
; CHECK:         ret <4 x i32> %narrow
define <4 x i32> @two_vector_types(<4 x i32> %narrow, ptr %out) {
  %slot = alloca <2 x i64>
  store <4 x i32> %narrow, ptr %slot
  %wide = load <2 x i64>, ptr %slot
  store <2 x i64> %wide, ptr %out
  %v = load <4 x i32>, ptr %slot
  ret <4 x i32> %v
}
