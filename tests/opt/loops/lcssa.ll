; RUN: hone opt -S --validate -passes=lcssa %s | FileCheck %s
; RUN: hone opt -S --validate -passes=no-op-loop -verify-loop-lcssa -verify-dom-info -verify-loop-info %s | FileCheck %s

declare i1 @more()
declare i32 @next()

; CHECK-LABEL: @two_exits(
; CHECK:       left:
; CHECK-NEXT:    [[LEFT:%.+]] = phi i32 [ %x, %loop ]
; CHECK:       right:
; CHECK-NEXT:    [[RIGHT:%.+]] = phi i32 [ %x, %latch ]
; CHECK:       join:
; CHECK-NEXT:    [[BOTH:%.+]] = phi i32 [ [[LEFT]], %left ], [ [[RIGHT]], %right ]
; CHECK-NEXT:    ret i32 [[BOTH]]
define i32 @two_exits() {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  %a = call i1 @more()
  br i1 %a, label %latch, label %left
latch:
  %b = call i1 @more()
  br i1 %b, label %loop, label %right
left:
  br label %join
right:
  br label %join
join:
  ret i32 %x
}

; One phi for each loop that is left, and none for %unused.
; CHECK-LABEL: @nest(
; CHECK:       outer.latch:
; CHECK-NEXT:    %x.lcssa = phi i32 [ %x, %inner ]
; CHECK-NEXT:    call
; CHECK:       exit:
; CHECK-NEXT:    %x.lcssa1 = phi i32 [ %x.lcssa, %outer.latch ]
; CHECK-NEXT:    ret i32 %x.lcssa1
define i32 @nest() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %x = call i32 @next()
  %unused = call i32 @next()
  %a = call i1 @more()
  br i1 %a, label %inner, label %outer.latch
outer.latch:
  %b = call i1 @more()
  br i1 %b, label %outer, label %exit
exit:
  ret i32 %x
}
