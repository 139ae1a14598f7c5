; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s

declare void @first()
declare void @second()
declare void @fail(i32, i32) noreturn

; CHECK-LABEL: merged:
; CHECK:       call{{.*}} fail
; CHECK-NOT:   call{{.*}} fail
; CHECK-LABEL: kept_apart:
; CHECK-COUNT-2: call{{.*}} fail
define void @merged(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @first()
  call void @fail(i32 1, i32 2)
  unreachable
no:
  call void @second()
  call void @fail(i32 1, i32 2)
  unreachable
}

; nomerge keeps each call's return address its own.
define void @kept_apart(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @first()
  call void @fail(i32 1, i32 2) nomerge
  unreachable
no:
  call void @second()
  call void @fail(i32 1, i32 2) nomerge
  unreachable
}

; Each handler gets an indirect jump of its own, which is predicted by itself.
; CHECK-LABEL: interpreter:
; CHECK-COUNT-2: jmp{{q?}} *
define void @interpreter(ptr %code, ptr %out) {
entry:
  br label %dispatch
dispatch:
  %at = phi ptr [%code, %entry], [%next, %one], [%next, %two]
  %next = getelementptr ptr, ptr %at, i64 1
  %handler = load ptr, ptr %at
  indirectbr ptr %handler, [label %one, label %two, label %done]
one:
  store volatile i32 1, ptr %out
  br label %dispatch
two:
  store volatile i32 2, ptr %out
  br label %dispatch
done:
  ret void
}

@handlers = constant [3 x ptr] [ptr blockaddress(@interpreter, %one), ptr blockaddress(@interpreter, %two),
                                ptr blockaddress(@interpreter, %done)]

declare void @release(ptr) nounwind
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: equal_cleanups:
; CHECK:       call{{.*}} release
; CHECK-NOT:   call{{.*}} release
; CHECK:       .size equal_cleanups
define void @equal_cleanups(ptr %p) personality ptr @__gxx_personality_v0 {
entry:
  invoke void @first() to label %next unwind label %one
next:
  invoke void @second() to label %done unwind label %other
done:
  ret void
one:
  %one.pad = landingpad {ptr, i32} cleanup
  call void @release(ptr null)
  unreachable
other:
  %other.pad = landingpad {ptr, i32} cleanup
  call void @release(ptr null)
  unreachable
}

; Only one of the calls may unwind, and the table of call sites must tell them apart.
; CHECK-LABEL: unwinds_or_not:
; CHECK-COUNT-2: call{{.*}} fail
define void @unwinds_or_not(i1 %c) personality ptr @__gxx_personality_v0 {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @fail(i32 1, i32 2) nounwind
  unreachable
no:
  call void @fail(i32 1, i32 2)
  unreachable
}

; Each table belongs to the block that jumps through it, however alike two such blocks are.
; CHECK-LABEL: two_tables:
; CHECK-COUNT-2: jmpq *
define i32 @two_tables(i64 %x, i32 %which) {
entry:
  %is.first = icmp eq i32 %which, 0
  br i1 %is.first, label %first, label %next, !prof !{!"branch_weights", i32 1, i32 100}
next:
  %is.second = icmp eq i32 %which, 5
  br i1 %is.second, label %second, label %neither, !prof !{!"branch_weights", i32 1, i32 100}
neither:
  ret i32 7
first:
  switch i64 %x, label %other [
    i64 0, label %listed i64 8, label %listed i64 16, label %listed i64 24, label %listed
    i64 32, label %listed i64 40, label %listed i64 48, label %listed i64 56, label %listed
    i64 64, label %listed i64 66, label %listed
  ]
second:
  switch i64 %x, label %other [
    i64 0, label %listed i64 9, label %listed i64 16, label %listed i64 24, label %listed
    i64 32, label %listed i64 40, label %listed i64 48, label %listed i64 56, label %listed
    i64 64, label %listed i64 66, label %listed
  ]
listed:
  ret i32 1
other:
  ret i32 2
}
