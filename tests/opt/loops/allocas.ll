; A lifetime marker must name its alloca itself, so no loop pass may put a phi between the two.
; RUN: hone opt -S -verify-each -verify-loop-lcssa -passes=lcssa %s | FileCheck %s
; RUN: hone opt -S -verify-each -passes=loop-rotate,simple-loop-unswitch,loop-unroll %s | opt -passes=verify -disable-output
; RUN: hone opt -S -verify-each -O3 %s | opt -passes=verify -disable-output

declare void @use(ptr)
declare i1 @more()

; CHECK-LABEL: @ends_after_the_loop(
; CHECK-NOT:     @llvm.lifetime
; CHECK:         %x.lcssa = phi ptr
; CHECK-NOT:     @llvm.lifetime
; CHECK:         ret void
define void @ends_after_the_loop() {
  br label %loop
loop:
  %x = alloca i64
  call void @llvm.lifetime.start.p0(ptr %x)
  call void @use(ptr %x)
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  call void @use(ptr %x)
  call void @llvm.lifetime.end.p0(ptr %x)
  ret void
}

; CHECK-LABEL: @made_in_the_header(
; CHECK:         call void @llvm.lifetime.start.p0(ptr %x)
; CHECK:         call void @llvm.lifetime.end.p0(ptr %x)
define void @made_in_the_header() {
  br label %loop
loop:
  %x = alloca i64
  %again = call i1 @more()
  br i1 %again, label %body, label %exit
body:
  call void @llvm.lifetime.start.p0(ptr %x)
  call void @use(ptr %x)
  call void @llvm.lifetime.end.p0(ptr %x)
  br label %loop
exit:
  ret void
}
