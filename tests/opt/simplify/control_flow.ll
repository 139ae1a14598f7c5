; RUN: hone opt -S -verify-each --validate -passes=simplify %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=simplify %s

; CHECK-LABEL: @known_branch(
; CHECK:         ret i32 %x
; CHECK-NOT:     call
; CHECK:         }
define i32 @known_branch(i32 %x) {
entry:
  %zero = sub i32 %x, %x
  %never = icmp ne i32 %zero, 0
  br i1 %never, label %dead, label %join
dead:
  %other = call i32 @get()
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %other, %dead ]
  ret i32 %r
}

; The counter feeds only itself.
; CHECK-LABEL: @dead_counter(
; CHECK-NOT:     phi
; CHECK:         ret void
define void @dead_counter() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = call i1 @ask()
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @phi_repeats_condition(
; CHECK:         join:
; CHECK-NEXT:    ret i1 %c
define i1 @phi_repeats_condition(i1 %c) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %ignored = call i32 @get()
  br label %join
join:
  %code = phi i32 [ 7, %yes ], [ 0, %entry ]
  %r = icmp ne i32 %code, 0
  ret i1 %r
}

; %value does not exist on the other path, so the phi must stay.
; CHECK-LABEL: @undef_entry(
; CHECK:         phi i32
define i32 @undef_entry(i1 %c) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %value = call noundef i32 @get()
  br label %join
join:
  %r = phi i32 [ %value, %yes ], [ undef, %entry ]
  ret i32 %r
}

; The first sum now stands for the second too, which may overflow.
; CHECK-LABEL: @numbering_drops_flags(
; CHECK-NEXT:    %first = add i32 %x, %y
; CHECK-NEXT:    call void @use(i32 %first, i32 %first)
define void @numbering_drops_flags(i32 %x, i32 %y) {
  %first = add nsw i32 %x, %y
  %second = add i32 %y, %x
  call void @use(i32 %first, i32 %second)
  ret void
}

; CHECK-LABEL: @switch_on_source(
; CHECK-NEXT:    switch i8 %x
; CHECK-NEXT:    i8 4, label
define i32 @switch_on_source(i8 %x) {
  %wide = zext i8 %x to i32
  %shifted = add i32 %wide, -3
  switch i32 %shifted, label %other [ i32 1, label %four ]
four:
  ret i32 1
other:
  ret i32 0
}

; The weights follow the targets.
; CHECK-LABEL: @canonical_test(
; CHECK-NEXT:    %c = icmp eq i32 %x, 0
; CHECK-NEXT:    br i1 %c, label %rare, label %common, !prof [[WEIGHTS:!.+]]
; CHECK:         [[WEIGHTS]] = !{!"branch_weights", i32 1, i32 99}
define i32 @canonical_test(i32 %x) {
  %c = icmp ne i32 %x, 0
  br i1 %c, label %common, label %rare, !prof !{!"branch_weights", i32 99, i32 1}
common:
  ret i32 1
rare:
  ret i32 2
}

declare i32 @get()
declare i1 @ask()
declare void @use(i32, i32)
