; RUN: hone opt -S -validate -passes=mem2reg %s | FileCheck %s

declare void @escape(ptr)
declare void @use(i32)

; CHECK-LABEL: @diamond(
; CHECK-NOT:     alloca
; CHECK:         %x.0 = phi i32 [ 1, %entry ], [ 2, %then ]
; CHECK-NEXT:    ret i32 %x.0
define i32 @diamond(i1 %c) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}

; Nothing reads %dead after the join, and %same holds one value on both sides.
; CHECK-LABEL: @needless_phis(
; CHECK-NOT:     phi
; CHECK:         ret i32 %n
define i32 @needless_phis(i1 %c, i32 %n) {
entry:
  %dead = alloca i32
  %same = alloca i32
  store i32 1, ptr %dead
  store i32 %n, ptr %same
  br i1 %c, label %then, label %join
then:
  %d = load i32, ptr %dead
  call void @use(i32 %d)
  store i32 2, ptr %dead
  store i32 %n, ptr %same
  br label %join
join:
  %v = load i32, ptr %same
  ret i32 %v
}

; %n may be poison, which is worse than the undef of the other path.
; CHECK-LABEL: @undef_is_not_poison(
; CHECK:         phi i32 [ undef, %entry ], [ %n, %then ]
define i32 @undef_is_not_poison(i1 %c, i32 %n) {
entry:
  %x = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %n, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}

; The variable is born anew in each iteration, so the header needs no phi.
; CHECK-LABEL: @reborn(
; CHECK:       loop:
; CHECK-NEXT:    br i1 %c
; CHECK:         phi i32 [ undef, %loop ], [ %n, %set ]
define void @reborn(i1 %c, i32 %n) {
entry:
  %x = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %x)
  br i1 %c, label %set, label %latch
set:
  store i32 %n, ptr %x
  br label %latch
latch:
  %v = load i32, ptr %x
  call void @use(i32 %v)
  call void @llvm.lifetime.end.p0(ptr %x)
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unreachable_predecessor(
; CHECK:         phi i32 [ 1, %entry ], [ 2, %then ], [ poison, %nowhere ]
define i32 @unreachable_predecessor(i1 %c) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
nowhere:
  %lost = load i32, ptr %x
  store i32 %lost, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}

; CHECK-LABEL: @address_in_a_variable(
; CHECK-NEXT:    ret i32 7
define i32 @address_in_a_variable() {
  %x = alloca i32
  %p = alloca ptr
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %x) ]
  store ptr %x, ptr %p
  %q = load ptr, ptr %p
  store i32 7, ptr %q
  %v = load i32, ptr %x
  ret i32 %v
}

; One escapes, one is volatile, and one is read at another type.
; CHECK-LABEL: @stay(
; CHECK-COUNT-3: alloca
define float @stay() {
  %escaped = alloca i32
  %volatile = alloca i32
  %punned = alloca i32
  call void @escape(ptr %escaped)
  store volatile i32 1, ptr %volatile
  store i32 1, ptr %punned
  %v = load float, ptr %punned
  ret float %v
}
