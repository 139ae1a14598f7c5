; An alloca that follows an inlined call stays in the entry block, unless its size is computed.
; RUN: hone opt -S -verify-each -passes=inline %s | FileCheck %s

declare void @use(ptr)

define internal void @branching(i1 %c) {
  br i1 %c, label %yes, label %done
yes:
  call void @use(ptr null)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define void @caller
; CHECK-NEXT: %fixed = alloca i64
; CHECK-NEXT: br i1 %c
; CHECK: %computed = alloca i8, i64 %size
define void @caller(i1 %c, i64 %size) {
  call void @branching(i1 %c)
  %computed = alloca i8, i64 %size
  %fixed = alloca i64
  call void @use(ptr %fixed)
  call void @use(ptr %computed)
  ret void
}
