; RUN: hone opt -S -verify-each --validate -passes=instcombine %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=instcombine %s

%pair = type { i32, i32 }

; CHECK-LABEL: @offsets_merge(
; CHECK-NEXT:    %second = getelementptr inbounds nuw i8, ptr %p, i64 28
; CHECK-NEXT:    ret ptr %second
define ptr @offsets_merge(ptr %p) {
  %item = getelementptr inbounds %pair, ptr %p, i64 3
  %second = getelementptr inbounds %pair, ptr %item, i64 0, i32 1
  ret ptr %second
}

; The first step may have left the object.
; CHECK-LABEL: @one_step_unchecked(
; CHECK-NEXT:    getelementptr i8, ptr %p, i64 28
define ptr @one_step_unchecked(ptr %p) {
  %item = getelementptr %pair, ptr %p, i64 3
  %second = getelementptr inbounds %pair, ptr %item, i64 0, i32 1
  ret ptr %second
}

; CHECK-LABEL: @length_of_span(
; CHECK-NEXT:    ret i64 %n
define i64 @length_of_span(ptr %begin, i64 %n) {
  %end = getelementptr inbounds i32, ptr %begin, i64 %n
  %high = ptrtoint ptr %end to i64
  %low = ptrtoint ptr %begin to i64
  %bytes = sub i64 %high, %low
  %count = sdiv exact i64 %bytes, 4
  ret i64 %count
}

; Without flags the address may wrap round.
; CHECK-LABEL: @may_wrap(
; CHECK:         icmp ult ptr
define i1 @may_wrap(ptr %p, i64 %n) {
  %end = getelementptr i8, ptr %p, i64 %n
  %r = icmp ult ptr %p, %end
  ret i1 %r
}

; CHECK-LABEL: @field_of_either_item(
; CHECK:         join:
; CHECK-NEXT:    [[INDEX:%.+]] = phi i64 [ %i, %left ], [ %j, %right ]
; CHECK-NEXT:    [[ITEM:%.+]] = getelementptr inbounds %pair, ptr %table, i64 [[INDEX]]
; CHECK-NEXT:    getelementptr inbounds nuw i8, ptr [[ITEM]], i64 4
define i32 @field_of_either_item(ptr %table, i1 %c, i64 %i, i64 %j) {
  br i1 %c, label %left, label %right
left:
  %first = getelementptr inbounds %pair, ptr %table, i64 %i
  store i32 1, ptr %first
  br label %join
right:
  %second = getelementptr inbounds %pair, ptr %table, i64 %j
  store i32 2, ptr %second
  br label %join
join:
  %item = phi ptr [ %first, %left ], [ %second, %right ]
  %field = getelementptr inbounds %pair, ptr %item, i64 0, i32 1
  %r = load i32, ptr %field
  ret i32 %r
}

; CHECK-LABEL: @small_copy(
; CHECK-NEXT:    [[WORD:%.+]] = load i64, ptr %from, align 1
; CHECK-NEXT:    store i64 [[WORD]], ptr %to, align 4
define void @small_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr %from, i64 8, i1 false)
  ret void
}

; A volatile copy is left as it was written.
; CHECK-LABEL: @volatile_copy(
; CHECK-NEXT:    @llvm.memcpy
define void @volatile_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 true)
  ret void
}

@somewhere = external global i8

; Being above one address says nothing of another, unless that is null.
; CHECK-LABEL: @above_two_addresses(
; CHECK:         icmp ugt ptr %p, @somewhere
define i1 @above_two_addresses(ptr %p, ptr %q) {
  %first = icmp ugt ptr %p, %q
  %second = icmp ugt ptr %p, @somewhere
  %both = and i1 %first, %second
  ret i1 %both
}
