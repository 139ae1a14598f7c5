; A store that is made unconditional writes back what was loaded, so that load must not turn good bytes into poison.
; RUN: hone opt -passes=simplifycfg -S %s | FileCheck %s

; CHECK-LABEL: @out_of_range(
; CHECK: %old = load i8, ptr %slot, align 1{{$}}
; CHECK: select i1 %c, i8 1, i8 %old
define i8 @out_of_range(ptr byval(i8) %slot, i1 %c) {
entry:
  %old = load i8, ptr %slot, !range !0
  br i1 %c, label %write, label %join
write:
  store i8 1, ptr %slot
  br label %join
join:
  %new = load i8, ptr %slot
  ret i8 %new
}

!0 = !{i8 0, i8 2}
