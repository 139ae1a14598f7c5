; RUN: hone opt -S -validate -passes=instcombine %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare noalias ptr @_Znwm(i64)
declare void @_ZdlPv(ptr)

; CHECK-LABEL: @only_written(
; CHECK-NEXT:    ret i32 %x
define i32 @only_written(i32 %x, i64 %i) {
  %array = alloca [8 x i32]
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 %x, ptr %element
  %heap = call ptr @malloc(i64 4)
  store i32 %x, ptr %heap
  %v = load i32, ptr %heap
  call void @free(ptr %heap)
  ret i32 %v
}

; Without `builtin` the program calls its own operator new, and may count on that.
; CHECK-LABEL: @explicit_operator_new(
; CHECK-NEXT:    call ptr @_Znwm
define void @explicit_operator_new() {
  %heap = call ptr @_Znwm(i64 4) nobuiltin
  call void @_ZdlPv(ptr %heap) nobuiltin
  ret void
}

; CHECK-LABEL: @copy_of_constant(
; CHECK-NEXT:    getelementptr {{.*}} ptr @table, i64 %i
define i32 @copy_of_constant(i64 %i) {
  %array = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %array, ptr @table, i64 16, i1 false)
  %element = getelementptr i32, ptr %array, i64 %i
  %v = load i32, ptr %element
  ret i32 %v
}

; The constant cannot take the store.
; CHECK-LABEL: @copy_is_changed(
; CHECK-NEXT:    alloca
define i32 @copy_is_changed(i64 %i) {
  %array = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %array, ptr @table, i64 16, i1 false)
  store i32 0, ptr %array
  %element = getelementptr i32, ptr %array, i64 %i
  %v = load i32, ptr %element
  ret i32 %v
}

; The load is replaced by two new ones, and one of those reads the first store.
; CHECK-LABEL: @read_by_replacement(
; CHECK:         store i32 %x, ptr %p
; CHECK:         store i32 2, ptr %p
define i32 @read_by_replacement(i1 %c, i32 %x, ptr align 4 dereferenceable(4) %p, ptr align 4 dereferenceable(4) %q) {
  %chosen = select i1 %c, ptr %p, ptr %q
  store i32 %x, ptr %p
  %v = load i32, ptr %chosen
  store i32 2, ptr %p
  ret i32 %v
}
