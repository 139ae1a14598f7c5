; RUN: hone opt -S -verify-each -passes=lower-constant-intrinsics %s | FileCheck %s

@replaceable = weak global [8 x i8] zeroinitializer

declare void @use(...)
declare void @must_not_be_linked()

; CHECK-LABEL: @not_constant(
; CHECK-NOT:     @must_not_be_linked
; CHECK:         ret void
define void @not_constant(i32 %x) noinline optnone {
entry:
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %known, label %fast, label %out
fast:
  call void @must_not_be_linked()
  br label %out
out:
  ret void
}

; Another definition of @replaceable may be larger.
; CHECK-LABEL: @sizes(
; CHECK:         @use(i64 30, i64 10, i64 -1, i64 0, i64 -1)
define void @sizes(i1 %c, ptr %unknown) {
  %large = alloca [32 x i8]
  %small = alloca [12 x i8]
  %either = select i1 %c, ptr %large, ptr %small
  %inside = getelementptr i8, ptr %either, i64 2
  %most = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 true, i1 true, i1 false)
  %no_most = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
  %no_least = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 true, i1 true, i1 false)
  %weak = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  call void (...) @use(i64 %most, i64 %least, i64 %no_most, i64 %no_least, i64 %weak)
  ret void
}
