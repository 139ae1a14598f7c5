; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s

declare void @common()
declare void @first()
declare void @second()
declare void @rare()

; CHECK-LABEL: rare_block_goes_last:
; CHECK:       call{{.*}} common
; CHECK:       ret
; CHECK:       call{{.*}} rare
define void @rare_block_goes_last(i1 %c) {
entry:
  br i1 %c, label %seldom, label %join, !prof !0
seldom:
  call void @rare()
  br label %join
join:
  call void @common()
  call void @common()
  ret void
}

; With even odds both arms come before their join.
; CHECK-LABEL: even_odds:
; CHECK:       call{{.*}} first
; CHECK:       call{{.*}} second
; CHECK:       call{{.*}} common
define void @even_odds(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @first()
  br label %join
no:
  call void @second()
  br label %join
join:
  call void @common()
  call void @common()
  ret void
}

; The test moves to the bottom, so that each trip takes one jump.
; CHECK-LABEL: rotated_loop:
; CHECK:       .p2align 4
; CHECK-NEXT:  [[TOP:\.L[^:]*]]:
; CHECK-NEXT:  call{{.*}} common
; CHECK-NOT:   jmp
; CHECK:       jne [[TOP]]
define void @rotated_loop(ptr %p) {
entry:
  br label %test
test:
  %flag = load volatile i32, ptr %p
  %goes_on = icmp ne i32 %flag, 0
  br i1 %goes_on, label %body, label %done
body:
  call void @common()
  br label %test
done:
  ret void
}

; CHECK-LABEL: small_loop:
; CHECK-NOT:   .p2align
; CHECK:       ret
define void @small_loop(ptr %p) optsize {
entry:
  br label %test
test:
  %flag = load volatile i32, ptr %p
  %goes_on = icmp ne i32 %flag, 0
  br i1 %goes_on, label %test, label %done
done:
  ret void
}

; CHECK-LABEL: empty_endless_loop:
; CHECK:       jmp
define void @empty_endless_loop() {
entry:
  br label %one
one:
  br label %other
other:
  br label %one
}

!0 = !{!"branch_weights", i32 1, i32 2000}
