; RUN: hone opt -S -verify-each --validate -O1 %s | FileCheck %s

declare void @effect(i64)

; The join only passes the choice on, so the arm's work must stay off the other path.
; CHECK-LABEL: @leaves_a_scope(
; CHECK-NOT:     @llvm.cttz
; CHECK:         br i1
; CHECK-NOT:     br i1
; CHECK:       }
define i64 @leaves_a_scope(i64 %word) {
entry:
  %same = icmp eq i64 %word, 0
  br i1 %same, label %cleanup, label %differs
differs:
  %bits = call i64 @llvm.cttz.i64(i64 %word, i1 true)
  %bytes = lshr i64 %bits, 3
  br label %cleanup
cleanup:
  %next = phi i32 [ 3, %entry ], [ 1, %differs ]
  %result = phi i64 [ undef, %entry ], [ %bytes, %differs ]
  switch i32 %next, label %out [ i32 3, label %goes_on ]
goes_on:
  call void @effect(i64 0)
  ret i64 0
out:
  call void @effect(i64 %result)
  call void @effect(i64 %word)
  ret i64 %result
}
