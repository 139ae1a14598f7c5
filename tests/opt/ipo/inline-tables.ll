; RUN: hone opt -S -passes='inline,simplifycfg<switch-to-lookup>' %s | FileCheck %s

target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @a()
declare void @b()
declare void @c()

; Its only call is inlined and its other mention moves into a new table, which still needs it.
; CHECK: constant [4 x ptr] [ptr @a, ptr @inlined, ptr @b, ptr @c]
; CHECK: define internal void @inlined()
define internal void @inlined() {
  ret void
}

define ptr @pick(i32 %i) {
entry:
  call void @inlined()
  switch i32 %i, label %done [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two
                               i32 3, label %three ]
zero:
  br label %done
one:
  br label %done
two:
  br label %done
three:
  br label %done
done:
  %r = phi ptr [ @a, %zero ], [ @inlined, %one ], [ @b, %two ], [ @c, %three ], [ null, %entry ]
  ret ptr %r
}
