; After a release another thread may write to what was read before it, so a read cannot be put off past one.
; RUN: hone opt -passes=memcpyopt -S %s | FileCheck %s

; CHECK-LABEL: @copy_of_a_copy(
; CHECK: fence release
; CHECK: call void @llvm.memcpy{{.*}}(ptr {{.*}}%out, ptr {{.*}}%item,
define void @copy_of_a_copy(ptr %out, ptr %slot, ptr noalias %taken) {
  %item = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %item, ptr %slot, i64 64, i1 false)
  fence release
  store atomic i32 1, ptr %taken monotonic, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %item, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @passed_by_value(
; CHECK: call void @consume(ptr {{.*}}%item)
define void @passed_by_value(ptr align 8 %slot) {
  %item = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %item, ptr %slot, i64 64, i1 false)
  fence release
  call void @consume(ptr byval([64 x i8]) align 8 %item)
  ret void
}

; CHECK-LABEL: @loaded_aggregate(
; CHECK: load {{.*}} %slot
; CHECK-NEXT: fence release
; CHECK-NOT: %slot
; CHECK: ret void
define void @loaded_aggregate(ptr %out, ptr %slot) {
  %item = load {i64, i64}, ptr %slot
  fence release
  store {i64, i64} %item, ptr %out
  ret void
}

declare void @consume(ptr byval([64 x i8]) align 8)
