; A `noalias` scope that is declared in a loop holds within one iteration. Accesses of two iterations may still meet.
; RUN: hone opt -passes=dse -S %s | FileCheck %s --check-prefix=DSE
; RUN: hone opt -passes=gvn -S %s | FileCheck %s --check-prefix=GVN

; The next iteration may read through %q what this one wrote through %p.
; DSE-LABEL: @read_in_next_iteration(
; DSE: store i32 1, ptr %p
define void @read_in_next_iteration(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %first = phi i1 [true, %entry], [false, %write], [false, %read]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %first, label %write, label %read
write:
  store i32 1, ptr %p, !alias.scope !0
  br label %loop
read:
  %seen = load i32, ptr %q, !noalias !0
  %done = icmp eq i32 %seen, 1
  br i1 %done, label %exit, label %loop
exit:
  store i32 2, ptr %p
  ret void
}

; GVN-LABEL: @written_in_earlier_iteration(
; GVN: ret i32 %last
define i32 @written_in_earlier_iteration(ptr %p, ptr %q) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %done = phi i1 [false, %entry], [true, %write]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %done, label %exit, label %write
write:
  store i32 2, ptr %q, !noalias !0
  br label %loop
exit:
  %last = load i32, ptr %p, !alias.scope !0
  ret i32 %last
}

; With %b at %a + 1, each iteration reads what the one before it wrote, not what that one saw ahead.
; GVN-LABEL: @carried_across_a_store(
; GVN: loop:
; GVN: %this = load i32, ptr %from
define i32 @carried_across_a_store(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %from = phi ptr [%a, %entry], [%ahead, %loop]
  %i = phi i64 [0, %entry], [%next, %loop]
  %ahead = getelementptr i8, ptr %from, i64 4
  %coming = load i32, ptr %ahead
  %to = getelementptr i32, ptr %b, i64 %i
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %this = load i32, ptr %from, !alias.scope !0
  %sum = add i32 %this, %coming
  store i32 %sum, ptr %to, !noalias !0
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %sum
}

; One that is declared before the loop holds for all of it.
; GVN-LABEL: @declared_before_the_loop(
; GVN: ret i32 1
define i32 @declared_before_the_loop(ptr %p, ptr %q, ptr %flag) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  store i32 1, ptr %p, !alias.scope !0
  br label %loop
loop:
  store i32 2, ptr %q, !noalias !0
  %done = load volatile i1, ptr %flag, !noalias !0
  br i1 %done, label %exit, label %loop
exit:
  %last = load i32, ptr %p, !alias.scope !0
  ret i32 %last
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
