; RUN: hone opt -S -verify-each --validate -passes=simplifycfg %s | FileCheck %s

declare void @effect(i32)

; CHECK-LABEL: @constant_branch(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @effect(i32 1)
; CHECK-NEXT:    ret i32 1
define i32 @constant_branch() {
entry:
  br i1 true, label %yes, label %no
yes:
  call void @effect(i32 1)
  br label %join
no:
  call void @effect(i32 2)
  br i1 false, label %no, label %join
join:
  %r = phi i32 [ 1, %yes ], [ 2, %no ]
  ret i32 %r
}

; The entry reaches %join directly and through %empty, and brings 7 both ways.
; CHECK-LABEL: @phis_agree(
; CHECK-NOT:   empty:
; CHECK:         phi i32
; CHECK-DAG:     [ 7, %entry ]
; CHECK-DAG:     [ %x, %work ]
; CHECK:         ret i32
define i32 @phis_agree(i32 %x) {
entry:
  switch i32 %x, label %work [ i32 0, label %empty
                               i32 9, label %join ]
work:
  call void @effect(i32 %x)
  br label %empty
empty:
  %inner = phi i32 [ 7, %entry ], [ %x, %work ]
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ %inner, %empty ]
  ret i32 %r
}

; Here the two ways bring different values, so a block must tell them apart.
; CHECK-LABEL: @phis_disagree(
; CHECK:         i32 0, label %empty
; CHECK-NEXT:    i32 9, label %join
define i32 @phis_disagree(i32 %x) {
entry:
  switch i32 %x, label %work [ i32 0, label %empty
                               i32 9, label %join ]
work:
  call void @effect(i32 %x)
  br label %empty
empty:
  %inner = phi i32 [ 6, %entry ], [ %x, %work ]
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ %inner, %empty ]
  ret i32 %r
}

; An undef agrees with any number.
; CHECK-LABEL: @undef_agrees(
; CHECK-NOT:     undef
; CHECK:         ret i32
define i32 @undef_agrees(i32 %x) {
entry:
  switch i32 %x, label %work [ i32 0, label %empty
                               i32 9, label %join ]
work:
  call void @effect(i32 %x)
  br label %join
empty:
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ undef, %empty ], [ %x, %work ]
  ret i32 %r
}

; Once the entry's edge is gone the two phis have the same entries, but not the same type.
; CHECK-LABEL: @phis_of_two_types(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    ret void
define void @phis_of_two_types(ptr %p, i1 %c) {
entry:
  br i1 true, label %out, label %loop
loop:
  %narrow = phi i8 [ 0, %entry ], [ %narrow, %latch ]
  %wide = phi i32 [ 0, %entry ], [ %wide, %latch ]
  store i8 %narrow, ptr %p
  store i32 %wide, ptr %p
  br i1 %c, label %latch, label %out
latch:
  call void @effect(i32 1)
  br label %loop
out:
  ret void
}

; CHECK-LABEL: @two_returns(
; CHECK:       common.ret:
; CHECK-NEXT:    phi i32
; CHECK-NEXT:    ret i32
; CHECK-NOT:     ret i32
; CHECK:       }
define i32 @two_returns(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @effect(i32 1)
  ret i32 1
b:
  call void @effect(i32 2)
  ret i32 2
}

; A musttail call must keep its own return.
; CHECK-LABEL: @must_tail(
; CHECK:         musttail call
; CHECK-NEXT:    ret void
define void @must_tail(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %a, label %b
a:
  musttail call void @effect(i32 1)
  ret void
b:
  ret void
}

; CHECK-LABEL: @latch_keeps_its_hints(
; CHECK:         br i1 %c, label %loop, label %exit, !llvm.loop
define void @latch_keeps_its_hints(ptr %p) {
entry:
  br label %loop
loop:
  %c = load volatile i1, ptr %p
  br i1 %c, label %latch, label %exit
latch:
  br label %loop, !llvm.loop !0
exit:
  ret void
}

; A cycle of empty blocks never ends, and that must stay so.
; CHECK-LABEL: @spins(
; CHECK:       [[SPIN:[ab]]]:
; CHECK-NEXT:    br label %[[SPIN]]
define void @spins() {
entry:
  br label %a
a:
  br label %b
b:
  br label %a
}

!0 = distinct !{!0}
