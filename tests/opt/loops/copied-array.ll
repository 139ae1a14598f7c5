; RUN: hone opt -S -O2 -validate %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; The loop becomes a copy, and then nothing keeps the array in memory.
; CHECK-LABEL: @ends(
; CHECK-NOT:     alloca
; CHECK:         ret i64
define i64 @ends(ptr %source) {
entry:
  %words = alloca [16 x i64]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i64, ptr %source, i64 %i
  %to = getelementptr inbounds i64, ptr %words, i64 %i
  %word = load i64, ptr %from
  store i64 %word, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  %first = load i64, ptr %words
  %end = getelementptr inbounds i64, ptr %words, i64 15
  %last = load i64, ptr %end
  %sum = add i64 %first, %last
  ret i64 %sum
}

; This loop is no copy, but it is short enough to unroll.
; CHECK-LABEL: @mixes_into(
; CHECK-NOT:     alloca
; CHECK:         ret void
define void @mixes_into(ptr %state, i64 %a, i64 %b, i64 %c) {
entry:
  %words = alloca [3 x i64]
  store i64 %a, ptr %words
  %second = getelementptr inbounds i64, ptr %words, i64 1
  store i64 %b, ptr %second
  %third = getelementptr inbounds i64, ptr %words, i64 2
  store i64 %c, ptr %third
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i64, ptr %words, i64 %i
  %to = getelementptr inbounds i64, ptr %state, i64 %i
  %word = load i64, ptr %from
  %old = load i64, ptr %to
  %new = xor i64 %old, %word
  store i64 %new, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}
