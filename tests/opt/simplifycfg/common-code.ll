; RUN: hone opt -S -verify-each --validate -passes='simplifycfg<hoist-common-insts;sink-common-insts>' %s | FileCheck %s

declare void @effect(i32)
declare void @other()

; Only the flags that both have are kept.
; CHECK-LABEL: @hoists(
; CHECK:         add nuw i32 %x, 1
; CHECK-NEXT:    call void @effect
; CHECK-NEXT:    br i1 %c
define void @hoists(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  %p = add nuw nsw i32 %x, 1
  call void @effect(i32 %p)
  call void @other()
  ret void
b:
  %q = add nuw i32 %x, 1
  call void @effect(i32 %q)
  ret void
}

; The store before it may change what the load reads.
; CHECK-LABEL: @load_stays(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    br i1 %c
define i32 @load_stays(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %q
  %v = load i32, ptr %p
  call void @other()
  ret i32 %v
b:
  store i8 2, ptr %q
  %w = load i32, ptr %p
  ret i32 %w
}

; CHECK-LABEL: @sinks(
; CHECK:       join:
; CHECK-NEXT:    [[VALUE:%.+]] = phi i32
; CHECK-NEXT:    call void @effect(i32 [[VALUE]])
define void @sinks(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @other()
  call void @effect(i32 1)
  br label %join
b:
  call void @effect(i32 2)
  br label %join
join:
  ret void
}

; CHECK-LABEL: @asks_not_to_merge(
; CHECK-COUNT-2: call void @effect(i32 1)
define void @asks_not_to_merge(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @effect(i32 1) nomerge
  br label %join
b:
  call void @effect(i32 1) nomerge
  br label %join
join:
  ret void
}
