; RUN: hone opt -S -verify-each -passes=lower-expect %s | FileCheck %s

; CHECK-LABEL: @unlikely(
; CHECK-NOT:     call
; CHECK:         br i1 %taken, label %a, label %b, !prof [[RARE:![0-9]+]]
; CHECK:         ], !prof [[CASE:![0-9]+]]
; CHECK:         br i1 %c, label %out, label %a{{$}}
define void @unlikely(i64 %x, i1 %c) {
entry:
  %hinted = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %taken = icmp ne i64 %hinted, 0
  br i1 %taken, label %a, label %b
a:
  %subject = call i64 @llvm.expect.i64(i64 %x, i64 7)
  switch i64 %subject, label %out [ i64 7, label %b
                                    i64 8, label %b ]
b:
  br i1 %c, label %out, label %a
out:
  ret void
}

; CHECK: [[RARE]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
; CHECK: [[CASE]] = !{!"branch_weights", !"expected", i32 1, i32 2000, i32 1}
