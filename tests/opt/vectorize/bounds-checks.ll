; RUN: hone opt -S --validate -O2 %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @fail() noreturn

; The loop leaves no trace, so it can fail before it starts.
; CHECK-LABEL: @checked_sum(
; CHECK: br i1 %{{.+}}, label %{{.+}}, label %outside
; CHECK: load <4 x i32>
define i32 @checked_sum(ptr %a, i64 %length, i64 %n) {
entry:
  %is_empty = icmp eq i64 %n, 0
  br i1 %is_empty, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %is_inside = icmp ult i64 %i, %length
  br i1 %is_inside, label %body, label %outside
body:
  %place = getelementptr i32, ptr %a, i64 %i
  %value = load i32, ptr %place
  %added = add i32 %sum, %value
  %next = add nuw i64 %i, 1
  %goes_on = icmp ne i64 %next, %n
  br i1 %goes_on, label %loop, label %exit
outside:
  call void @fail()
  unreachable
exit:
  %result = phi i32 [ 0, %entry ], [ %added, %body ]
  ret i32 %result
}

; What is stored before the failure must still be stored.
; CHECK-LABEL: @checked_scan(
; CHECK: {{^}}loop:
; CHECK: br i1 {{.*}}label %outside
define i32 @checked_scan(ptr %a, i64 %length, i64 %n) {
entry:
  %is_empty = icmp eq i64 %n, 0
  br i1 %is_empty, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %is_inside = icmp ult i64 %i, %length
  br i1 %is_inside, label %body, label %outside
body:
  %place = getelementptr i32, ptr %a, i64 %i
  %value = load i32, ptr %place
  %added = add i32 %sum, %value
  store i32 %added, ptr %place
  %next = add nuw i64 %i, 1
  %goes_on = icmp ne i64 %next, %n
  br i1 %goes_on, label %loop, label %exit
outside:
  call void @fail()
  unreachable
exit:
  %result = phi i32 [ 0, %entry ], [ %added, %body ]
  ret i32 %result
}
