; RUN: hone opt -S -verify-each --validate -passes=deadargelim,argpromotion %s | FileCheck %s

@table = global ptr @address_taken
declare void @use(i32)

; %carried only goes round the recursion, and the result only comes back out of it.
; CHECK-LABEL: define internal void @counts(i32 %n)
define internal i32 @counts(i32 %n, i32 %carried) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %less = sub i32 %n, 1
  %r = call i32 @counts(i32 %less, i32 %carried)
  ret i32 %r
exit:
  ret i32 %carried
}

; CHECK-LABEL: define internal void @address_taken(i32 %unused)
define internal void @address_taken(i32 %unused) {
  ret void
}

; CHECK-LABEL: define internal void @loads(i32 %p.val)
define internal void @loads(ptr %p) {
  %v = load i32, ptr %p
  call void @use(i32 %v)
  ret void
}

; The call may change what %p points to.
; CHECK-LABEL: define internal void @loads_late(ptr 
define internal void @loads_late(ptr dereferenceable(4) %p) {
  call void @use(i32 0)
  %v = load i32, ptr %p
  call void @use(i32 %v)
  ret void
}

; The caller may pass a bad pointer when %c is false.
; CHECK-LABEL: define internal void @loads_perhaps(ptr %p, i1 %c)
define internal void @loads_perhaps(ptr %p, i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %v = load i32, ptr %p
  call void @use(i32 %v)
  ret void
no:
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NEXT:    call void @counts(i32 3)
; CHECK-NEXT:    %q.val = load i32, ptr %q
; CHECK-NEXT:    call void @loads(i32 %q.val)
define void @caller(ptr %q, i1 %c) {
  call i32 @counts(i32 3, i32 4)
  call void @loads(ptr %q)
  call void @loads_late(ptr %q)
  call void @loads_perhaps(ptr %q, i1 %c)
  ret void
}
