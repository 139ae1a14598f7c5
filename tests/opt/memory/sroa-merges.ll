; RUN: hone opt -S -validate -passes='sroa<preserve-cfg>' %s | FileCheck %s --check-prefixes=CHECK,KEPT
; RUN: hone opt -S -validate -passes='sroa<modify-cfg>' %s | FileCheck %s --check-prefixes=CHECK,SPLIT

declare void @effect()

; CHECK-LABEL: @phi_of_fields(
; CHECK-NOT:     alloca
; CHECK:         %v = phi i32 [ %b, %then ], [ %a, %entry ]
define i32 @phi_of_fields(i1 %c, i32 %a, i32 %b) {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %chosen = phi ptr [ %second, %then ], [ %pair, %entry ]
  %v = load i32, ptr %chosen
  ret i32 %v
}

; The call may change what %other points to, so the load cannot move above it.
; CHECK-LABEL: @write_before_load(
; CHECK:         call void @effect()
; CHECK-NEXT:    %v = load i32, ptr %chosen
define i32 @write_before_load(i1 %c, ptr %other) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %chosen = phi ptr [ %other, %then ], [ %x, %entry ]
  call void @effect()
  %v = load i32, ptr %chosen
  ret i32 %v
}

; CHECK-LABEL: @clamp(
; CHECK-NEXT:    [[INNER:%.+]] = select i1 %above, i32 %high, i32 %x
; CHECK-NEXT:    %v = select i1 %below, i32 %low, i32 [[INNER]]
define i32 @clamp(i32 %x, i32 %low, i32 %high, i1 %below, i1 %above) {
  %x.slot = alloca i32
  %low.slot = alloca i32
  %high.slot = alloca i32
  store i32 %x, ptr %x.slot
  store i32 %low, ptr %low.slot
  store i32 %high, ptr %high.slot
  %inner = select i1 %above, ptr %high.slot, ptr %x.slot
  %outer = select i1 %below, ptr %low.slot, ptr %inner
  %v = load i32, ptr %outer
  ret i32 %v
}

; %other may be invalid when it is not chosen, so only a branch can load from it.
; CHECK-LABEL: @unsafe_choice(
; KEPT:          %v = load i32, ptr %chosen
; SPLIT-NOT:     alloca
; SPLIT:         br i1 %c
; SPLIT:         load i32, ptr %other
; SPLIT:         phi i32
define i32 @unsafe_choice(i1 noundef %c, ptr %other) {
  %x = alloca i32
  store i32 1, ptr %x
  %chosen = select i1 %c, ptr %x, ptr %other
  %v = load i32, ptr %chosen
  ret i32 %v
}

; CHECK-LABEL: @chosen_index(
; CHECK-NEXT:    %v = select i1 %c, i32 %b, i32 %a
define i32 @chosen_index(i1 %c, i32 %a, i32 %b) {
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %index = select i1 %c, i64 1, i64 0
  %element = getelementptr i32, ptr %pair, i64 %index
  %v = load i32, ptr %element
  ret i32 %v
}

; The field's phis form a cycle with those that were there.
; CHECK-LABEL: @cycle_of_values(
; CHECK-NOT:     alloca
; CHECK:         [[FIELD:%pair.+]] = phi i32 [ 0, %entry ]
; CHECK:         ret i32 [[FIELD]]
define i32 @cycle_of_values(i32 noundef %n) {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 0, ptr %second
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %done = icmp uge i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %odd = trunc i32 %i to i1
  br i1 %odd, label %set, label %latch
set:
  store i32 %i, ptr %second
  br label %latch
latch:
  %next = add i32 %i, 1
  br label %header
exit:
  %v = load i32, ptr %second
  ret i32 %v
}

; The address goes round a loop, but nothing is ever accessed through it.
; CHECK-LABEL: @cycle_of_addresses(
; CHECK-NOT:     {{alloca|phi}}
; CHECK:         ret i32 3
define i32 @cycle_of_addresses(i1 %c) {
entry:
  %x = alloca i32
  store i32 3, ptr %x
  br label %loop
loop:
  %p = phi ptr [ null, %entry ], [ %q, %loop ]
  %q = select i1 %c, ptr %x, ptr %p
  br i1 %c, label %loop, label %exit
exit:
  %v = load i32, ptr %x
  ret i32 %v
}

; The branch splits the entry block, and the later alloca must stay in it.
; CHECK-LABEL: @alloca_after_split(
; SPLIT:         %late{{.*}} = alloca i32
; SPLIT:         br i1
define i32 @alloca_after_split(i1 %c, ptr %p) {
  %early = alloca i32
  store i32 0, ptr %early
  %either = select i1 %c, ptr %early, ptr %p
  store i32 1, ptr %either
  %late = alloca { i32, i32 }
  %second = getelementptr i8, ptr %late, i64 4
  store volatile i32 2, ptr %second
  %result = load i32, ptr %early
  ret i32 %result
}

; A scalable stride makes no constant offset of a constant index.
; CHECK-LABEL: @chosen_scalable_index(
; CHECK:         getelementptr <vscale x 1 x i32>
define i32 @chosen_scalable_index(i1 %c) {
  %slots = alloca [32 x i32]
  store i32 1, ptr %slots
  %second = getelementptr i8, ptr %slots, i64 4
  store i32 2, ptr %second
  %index = zext i1 %c to i64
  %chosen = getelementptr <vscale x 1 x i32>, ptr %slots, i64 %index
  %result = load i32, ptr %chosen
  ret i32 %result
}
