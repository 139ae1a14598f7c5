; RUN: hone opt -S -validate -passes=memcpyopt %s | FileCheck %s

declare void @produce(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @produce_or_throw(ptr captures(none)) memory(argmem: write)
declare void @update(ptr captures(none))
declare void @inspect(ptr readonly captures(none)) memory(argmem: read, inaccessiblemem: readwrite)
declare void @by_value(ptr byval([32 x i8]) align 1)

; The ends may overlap, so the direct copy is a move.
; CHECK-LABEL: @chain(
; CHECK:         call void @llvm.memmove.p0.p0.i64(ptr align 1 %out, ptr align 1 %in, i64 16,
define void @chain(ptr %in, ptr %out) {
  %middle = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %in, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %middle, i64 16, i1 false)
  ret void
}

; The origin has changed since it was copied.
; CHECK-LABEL: @origin_changes(
; CHECK:         call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %middle,
define void @origin_changes(ptr %in, ptr %out) {
  %middle = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %in, i64 32, i1 false)
  store i8 1, ptr %in
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %middle, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @copy_of_fill(
; CHECK:         call void @llvm.memset.p0.i64(ptr align 1 %out, i8 %byte, i64 16,
define void @copy_of_fill(ptr %p, ptr %out, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %p, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @call_slot(
; CHECK:         call void @produce(ptr %out)
; CHECK-NEXT:    ret void
define void @call_slot(ptr noalias writable dereferenceable(32) %out) {
  %temporary = alloca [32 x i8], align 1
  call void @produce(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %temporary, i64 32, i1 false)
  ret void
}

; If the call throws, the caller must find %out as it was.
; CHECK-LABEL: @call_may_throw(
; CHECK:         call void @produce_or_throw(ptr %temporary)
define void @call_may_throw(ptr noalias writable dereferenceable(32) %out) {
  %temporary = alloca [32 x i8], align 1
  call void @produce_or_throw(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %temporary, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @move_in_a_loop(
; CHECK:         alloca
; CHECK-NOT:     {{alloca|memcpy|lifetime}}
; CHECK-COUNT-2: call void @update(ptr %from)
; CHECK-NOT:     {{memcpy|lifetime}}
; CHECK:         ret void
define void @move_in_a_loop(i1 %c) {
entry:
  %from = alloca [32 x i8]
  %to = alloca [32 x i8]
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %from)
  call void @llvm.memset.p0.i64(ptr %from, i8 0, i64 32, i1 false)
  call void @update(ptr %from)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %from)
  call void @update(ptr %to)
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; The original is looked at after the copy has changed.
; CHECK-LABEL: @both_are_live(
; CHECK:         call void @update(ptr %to)
define void @both_are_live() {
  %from = alloca [32 x i8]
  %to = alloca [32 x i8]
  call void @produce(ptr %from)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  call void @update(ptr %to)
  call void @inspect(ptr %from)
  ret void
}

; CHECK-LABEL: @arguments(
; CHECK:         call void @inspect(ptr %in)
; CHECK-NEXT:    call void @by_value(ptr byval([32 x i8]) align 1 %in)
define void @arguments(ptr %in) {
  %copy = alloca [32 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %in, i64 32, i1 false)
  call void @inspect(ptr %copy)
  call void @by_value(ptr byval([32 x i8]) align 1 %copy)
  ret void
}

; The last store is not next to the others.
; CHECK-LABEL: @stores_become_a_fill(
; CHECK:         call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 16,
; CHECK-NEXT:    store i8 0, ptr %far
define void @stores_become_a_fill(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 8
  %far = getelementptr i8, ptr %p, i64 17
  store double 0.0, ptr %second
  store ptr null, ptr %p
  store i8 0, ptr %far
  ret void
}

; The source is overwritten before the store, so the copy is made where the load was.
; CHECK-LABEL: @aggregate_taken(
; CHECK-NEXT:    call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %in, i64 16,
; CHECK-NEXT:    store i32 1, ptr %in
define void @aggregate_taken(ptr noalias %in, ptr %out) {
  %whole = load [4 x i32], ptr %in
  store i32 1, ptr %in
  store [4 x i32] %whole, ptr %out
  ret void
}

; The fill cannot take a byte that is computed after it.
; CHECK-LABEL: @undefined_bytes_then_a_variable(
; CHECK-NOT: call void @llvm.memset{{.*}} %byte
; CHECK: ret void
define void @undefined_bytes_then_a_variable(ptr %p, ptr %q, i32 %x) {
  store {i64, i64} undef, ptr %p
  %byte = trunc i32 %x to i8
  store i8 %byte, ptr %q
  ret void
}

; Poison may become undef, but not the other way round.
; CHECK-LABEL: @fill_of_undef_and_poison(
; CHECK-NOT:     i8 poison, i64 9
; CHECK:         ret void
define void @fill_of_undef_and_poison(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 8, i1 false)
  %last = getelementptr i8, ptr %p, i64 8
  store i8 poison, ptr %last
  ret void
}
