; A variable whose address escapes joins the frame if it is alive at a suspension on any path,
; unless its life ends with the ramp.
; RUN: hone opt -S -verify-each -passes=coro-early,coro-split,coro-cleanup %s | FileCheck %s

declare void @keep(ptr)
declare void @look()
declare ptr @malloc(i64)

; CHECK-LABEL: define ptr @ends_on_one_path
; CHECK-NOT: %alive = alloca
; CHECK: %ended = alloca
; CHECK-NEXT: %result = alloca
; CHECK: call void @keep(ptr %result)
; CHECK: call void @keep(ptr %ended)
define ptr @ends_on_one_path(i1 %fails) presplitcoroutine {
  %alive = alloca i64
  %ended = alloca i64
  %result = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %result)
  call void @keep(ptr %result)
  call void @llvm.lifetime.start.p0(ptr %ended)
  call void @keep(ptr %ended)
  call void @llvm.lifetime.end.p0(ptr %ended)
  call void @llvm.lifetime.start.p0(ptr %alive)
  call void @keep(ptr %alive)
  br i1 %fails, label %failed, label %wait
failed:
  call void @llvm.lifetime.end.p0(ptr %alive)
  br label %done
wait:
  %action = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %action, label %done [ i8 0, label %resumed ]
resumed:
  call void @look()
  br label %wait
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  call void @llvm.lifetime.end.p0(ptr %result)
  ret ptr %handle
}
