; RUN: hone opt -S -passes='simplifycfg<hoist-common-insts>' %s | FileCheck %s

declare void @may_stop() memory(none)
declare void @may_stop_too() memory(none)
declare void @fill(ptr captures(none))

; Writing back a loaded i1 would change the other seven bits of its byte.
; CHECK-LABEL: @narrow_write_back(
; CHECK-NOT:     select
define i1 @narrow_write_back(i1 %c, i1 %x) {
entry:
  %slot = alloca i8
  call void @fill(ptr %slot)
  %old = load i1, ptr %slot
  br i1 %c, label %write, label %done
write:
  store i1 %x, ptr %slot
  br label %done
done:
  call void @fill(ptr %slot)
  ret i1 %old
}

; The load now runs even if the call never returns, where nothing was promised of its value.
; CHECK-LABEL: @hoisted_past_a_stop(
; CHECK-NOT:     !noundef
; CHECK:         may_stop
define i32 @hoisted_past_a_stop(i1 %c, ptr dereferenceable(4) align 4 %p) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @may_stop()
  %a = load i32, ptr %p, !noundef !0
  ret i32 %a
right:
  call void @may_stop_too()
  %b = load i32, ptr %p, !noundef !0
  %twice = add i32 %b, %b
  ret i32 %twice
}

!0 = !{}
