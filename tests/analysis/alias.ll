; RUN: hone opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s

@global = global i32 0
@constant = constant i32 0
declare void @anything()
declare void @keep(ptr)
declare void @reads_argument(ptr captures(none)) memory(argmem: read)

; CHECK-LABEL: Function: objects:
; CHECK-DAG:   MayAlias: i32* %argument, i32* @global
; CHECK-DAG:   NoAlias: i32* %restricted, i32* @global
; CHECK-DAG:   NoAlias: i32* %argument, i32* %slot
; CHECK-DAG:   NoAlias: i64* %argument, i32* @global
define void @objects(ptr %argument, ptr noalias %restricted) {
  %slot = alloca i32
  store i32 0, ptr %argument
  store i64 0, ptr %argument
  store i32 0, ptr %restricted
  store i32 0, ptr %slot
  store i32 0, ptr @global
  ret void
}

; CHECK-LABEL: Function: offsets:
; CHECK-DAG:   NoAlias: i32* %at.i, i32* %at.next
; CHECK-DAG:   MustAlias: i32* %after.i, i32* %at.next
; CHECK-DAG:   PartialAlias: i32* %at.i, i32* %inside.i
; CHECK-DAG:   MayAlias: i32* %at.i, i32* %at.j
; CHECK-DAG:   NoAlias: i32* %first.of.i, i32* %second.of.j
; Without inbounds, multiples of 12 wrap round to any multiple of 4.
; CHECK-DAG:   MayAlias: i32* %first.of.i, i32* %wrapping
define void @offsets(ptr %p, i64 %i, i64 %j) {
  %next = add i64 %i, 1
  %at.i = getelementptr i32, ptr %p, i64 %i
  %at.j = getelementptr i32, ptr %p, i64 %j
  %at.next = getelementptr i32, ptr %p, i64 %next
  %after.i = getelementptr i8, ptr %at.i, i64 4
  %inside.i = getelementptr i8, ptr %at.i, i64 2
  %first.of.i = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 0
  %second.of.j = getelementptr inbounds [3 x i32], ptr %p, i64 %j, i64 1
  %wrapping = getelementptr [3 x i32], ptr %p, i64 %j, i64 1
  store i32 0, ptr %at.i
  store i32 0, ptr %at.j
  store i32 0, ptr %at.next
  store i32 0, ptr %after.i
  store i32 0, ptr %inside.i
  store i32 0, ptr %first.of.i
  store i32 0, ptr %second.of.j
  store i32 0, ptr %wrapping
  ret void
}

; CHECK-LABEL: Function: captures:
; CHECK-DAG:   NoAlias: i32* %early, i32* %slot
; CHECK-DAG:   MayAlias: i32* %late, i32* %slot
; CHECK-DAG:   NoModRef: Ptr: i32* %slot <-> call void @anything(){{$}}
; CHECK-DAG:   Just Ref: Ptr: i32* %slot <-> call void @reads_argument
; CHECK-DAG:   Both ModRef: Ptr: i32* %slot <-> call void @anything() #
; CHECK-DAG:   Just Ref: Ptr: i32* @constant <-> call void @keep
define void @captures(ptr %p) {
  %slot = alloca i32
  %early = load ptr, ptr %p
  call void @reads_argument(ptr %slot)
  call void @anything()
  call void @keep(ptr %slot)
  call void @anything() cold
  %late = load ptr, ptr %p
  store i32 0, ptr %slot
  store i32 0, ptr %early
  store i32 0, ptr %late
  %v = load i32, ptr @constant
  ret void
}

; They start apart and move in step, so they are apart in every iteration.
; CHECK-LABEL: Function: in_step:
; CHECK:       NoAlias: i32* %behind, i32* %in.front
define void @in_step(ptr %p, i1 %c) {
entry:
  %second = getelementptr i32, ptr %p, i64 1
  br label %loop
loop:
  %behind = phi ptr [ %p, %entry ], [ %behind.next, %loop ]
  %in.front = phi ptr [ %second, %entry ], [ %in.front.next, %loop ]
  store i32 0, ptr %behind
  store i32 0, ptr %in.front
  %behind.next = getelementptr i32, ptr %behind, i64 1
  %in.front.next = getelementptr i32, ptr %in.front, i64 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; The one behind is faster, and catches up.
; CHECK-LABEL: Function: catching_up:
; CHECK:       MayAlias: i32* %behind, i32* %in.front
define void @catching_up(ptr %p, i1 %c) {
entry:
  %second = getelementptr i32, ptr %p, i64 1
  br label %loop
loop:
  %behind = phi ptr [ %p, %entry ], [ %behind.next, %loop ]
  %in.front = phi ptr [ %second, %entry ], [ %in.front.next, %loop ]
  store i32 0, ptr %behind
  store i32 0, ptr %in.front
  %behind.next = getelementptr i32, ptr %behind, i64 2
  %in.front.next = getelementptr i32, ptr %in.front, i64 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; %previous is the %here of the iteration before, which may be this iteration's %next.
; CHECK-LABEL: Function: other_iteration:
; CHECK:       MayAlias: i32* %next, i32* %previous
define void @other_iteration(ptr noalias %p, ptr noalias %q, ptr %indices, i1 %c) {
entry:
  br label %loop
loop:
  %previous = phi ptr [ %q, %entry ], [ %here, %loop ]
  %i = load volatile i64, ptr %indices
  %here = getelementptr i32, ptr %p, i64 %i
  %next = getelementptr i32, ptr %here, i64 1
  store i32 0, ptr %previous
  store i32 0, ptr %next
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: Function: selects:
; CHECK-DAG:   NoAlias: i32* %one, i32* %other
; CHECK-DAG:   MayAlias: i32* %either, i32* %one
define void @selects(ptr noalias %p, ptr noalias %q, i1 %c, i1 %d) {
  %one = select i1 %c, ptr %p, ptr %q
  %other = select i1 %c, ptr %q, ptr %p
  %either = select i1 %d, ptr %q, ptr %p
  store i32 0, ptr %one
  store i32 0, ptr %other
  store i32 0, ptr %either
  ret void
}
