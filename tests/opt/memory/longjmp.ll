; RUN: hone opt -S -passes=memcpyopt,early-cse %s | FileCheck %s

declare i32 @setjmp(ptr) returns_twice nounwind
declare void @fill_or_jump(ptr captures(none)) nounwind
declare void @write_or_jump() memory(write) nounwind
declare void @inspect(ptr readonly captures(none))

; The jump leaves the variable as it was, so the call must not write there.
; CHECK-LABEL: @result_of_call(
; CHECK:         call void @fill_or_jump(ptr %result)
define i64 @result_of_call(ptr %buffer) {
  %variable = alloca [32 x i8]
  %result = alloca [32 x i8]
  store i64 1, ptr %variable
  %jumped = call i32 @setjmp(ptr %buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %assign, label %done
assign:
  call void @llvm.lifetime.start.p0(ptr %result)
  call void @fill_or_jump(ptr %result)
  call void @llvm.memcpy.p0.p0.i64(ptr %variable, ptr %result, i64 32, i1 false)
  br label %done
done:
  %value = load i64, ptr %variable
  ret i64 %value
}

; No edge leads from the copy to the original's last use, but the jump does.
; CHECK-LABEL: @changed_copy(
; CHECK:         call void @fill_or_jump(ptr %copy)
define void @changed_copy(ptr %buffer) {
  %original = alloca [32 x i8]
  %copy = alloca [32 x i8]
  store i64 1, ptr %original
  %jumped = call i32 @setjmp(ptr %buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %try, label %recover
try:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %original, i64 32, i1 false)
  call void @fill_or_jump(ptr %copy)
  ret void
recover:
  call void @inspect(ptr %original)
  ret void
}

; CHECK-LABEL: @store_before_jump(
; CHECK-NEXT:    store i32 1
define void @store_before_jump(ptr %p) {
  store i32 1, ptr %p
  call void @write_or_jump()
  store i32 2, ptr %p
  ret void
}
