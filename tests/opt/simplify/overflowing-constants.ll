; RUN: hone opt -S -passes=instcombine --validate %s | FileCheck %s --check-prefixes=CHECK,COMBINE
; RUN: hone opt -S -passes=sccp --validate %s | FileCheck %s
; RUN: hone opt -S -O2 --validate %s | FileCheck %s --check-prefixes=CHECK,COMBINE,O2

declare void @use(i32 noundef, i32 noundef, i128 noundef, <2 x i8> noundef, i8 noundef)

; Poison would be allowed, and would cut the program off at the call.
; CHECK-LABEL: @wraps(
; CHECK-NEXT:    call void @use(i32 noundef 1870457856, i32 noundef -2147483648, i128 noundef 1, <2 x i8> noundef <i8 -128, i8 2>, i8 noundef 1)
define void @wraps() {
  %product = mul nsw i32 2000000000, 31
  %top = shl nsw i32 1, 31
  %wide = add nuw i128 -2, 3
  %lanes = add nsw <2 x i8> <i8 127, i8 1>, splat (i8 1)
  %low = trunc nuw i32 257 to i8
  call void @use(i32 noundef %product, i32 noundef %top, i128 noundef %wide, <2 x i8> noundef %lanes, i8 noundef %low)
  ret void
}

; The sum equals the other arm there only by wrapping, so it cannot keep its flag.
; COMBINE-LABEL: @stands_for_both_arms(
; COMBINE-NEXT:    add i8 %x, 1
define i8 @stands_for_both_arms(i8 %x) {
  %is_top = icmp eq i8 %x, 127
  %sum = add nsw i8 %x, 1
  %r = select i1 %is_top, i8 -128, i8 %sum
  ret i8 %r
}

; COMBINE-LABEL: @adds_constants_that_fit(
; COMBINE-NEXT:    @llvm.sadd.with.overflow.i8(i8 %x, i8 127)
define { i8, i1 } @adds_constants_that_fit(i8 %x) {
  %sum = add nsw i8 %x, 100
  %r = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %sum, i8 27)
  ret { i8, i1 } %r
}

; COMBINE-LABEL: @keeps_constants_that_overflow(
; COMBINE:         @llvm.sadd.with.overflow.i8(i8 %sum, i8 28)
define { i8, i1 } @keeps_constants_that_overflow(i8 %x) {
  %sum = add nsw i8 %x, 100
  %r = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %sum, i8 28)
  ret { i8, i1 } %r
}

; O2-LABEL: @hashes(
; O2:         ret i32 -1807454463
define i32 @hashes() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 1, %entry ], [ %product, %loop ]
  %product = mul nsw i32 %hash, 31
  %next = add nuw nsw i32 %i, 1
  %is_done = icmp eq i32 %next, 8
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %product
}
