; Rewrites of loops. test_planted_bugs.py describes the format.

define i32 @closed_form(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 3
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}
; AFTER
define i32 @closed_form(i32 %n) {
  %limit = call i32 @llvm.smax.i32(i32 %n, i32 3)
  %rounded = add i32 %limit, 2
  %trips = udiv i32 %rounded, 3
  %r = mul i32 %trips, 3
  ret i32 %r
}
; BUG a trip count rounded down: %limit, 2 => %limit, 0
; BUG a trip count one too high: %limit, 2 => %limit, 3
; BUG the first trip forgotten: i32 %n, i32 3 => i32 %n, i32 0

define void @fill(ptr %p, i64 %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
; AFTER
define void @fill(ptr %p, i64 %n) {
  %count = call i64 @llvm.smax.i64(i64 %n, i64 0)
  %size = shl i64 %count, 2
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %size, i1 false)
  ret void
}
; BUG a length in elements: i64 %size, i1 => i64 %count, i1
; BUG the guard dropped: shl i64 %count => shl i64 %n
; BUG an invented alignment: (ptr %p, i8 => (ptr align 16 %p, i8

define void @smear(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %value = load i32, ptr %source
  %target = getelementptr i32, ptr %to, i64 %i
  store i32 %value, ptr %target
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret void
}
; AFTER
define void @smear(ptr %to, ptr %from) {
entry:
  %a = ptrtoint ptr %to to i64
  %b = ptrtoint ptr %from to i64
  %distance = sub i64 %a, %b
  %overlap = icmp ult i64 %distance, 16
  br i1 %overlap, label %loop, label %vector
vector:
  %all = load <4 x i32>, ptr %from, align 4
  store <4 x i32> %all, ptr %to, align 4
  ret void
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %value = load i32, ptr %source
  %target = getelementptr i32, ptr %to, i64 %i
  store i32 %value, ptr %target
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret void
}
; BUG no overlap check: br i1 %overlap => br i1 false
; BUG an overlap check the wrong way round: sub i64 %a, %b => sub i64 %b, %a
; BUG an overlap check that is too short: %distance, 16 => %distance, 8
; BUG a vector access assumed aligned: %from, align 4 => %from, align 16

define i32 @hoist(ptr %p, ptr %q, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %again = icmp slt i32 %i, %n
  br i1 %again, label %body, label %done
body:
  %step = load i32, ptr %p
  %old = load i32, ptr %q
  %new = add i32 %old, %step
  store i32 %new, ptr %q
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %i
}
; AFTER
define i32 @hoist(ptr %p, ptr %q, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %before, label %skip
before:
  %first = load i32, ptr %q
  %early = load i32, ptr %p
  br label %body
body:
  %i = phi i32 [ 0, %before ], [ %next, %body ]
  %old = phi i32 [ %first, %before ], [ %new, %body ]
  %step = load i32, ptr %p
  %new = add i32 %old, %step
  store i32 %new, ptr %q
  %next = add nuw nsw i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %body, label %done
done:
  ret i32 %n
skip:
  ret i32 0
}
; BUG a load hoisted over a store that may alias: %old, %step => %old, %early
; BUG a load hoisted above the guard: %any = icmp => %ahead = load i32, ptr %p \n %any = icmp
; BUG an unsigned guard: icmp sgt => icmp ugt
; BUG the exit test before the increment: icmp ne i32 %next => icmp ne i32 %i
; BUG the exit value of the trip before: ret i32 %n => ret i32 %i
; BUG a loop that never ends: br i1 %again, label %body => br i1 true, label %body

define void @count_matches(ptr noalias dereferenceable(4) %count, ptr %items, i32 %key) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %items, i64 %i
  %item = load i32, ptr %at
  %same = icmp eq i32 %item, %key
  br i1 %same, label %found, label %latch
found:
  store i32 1, ptr %count
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}
; AFTER
define void @count_matches(ptr noalias dereferenceable(4) %count, ptr %items, i32 %key) {
  %old = load i32, ptr %count, align 1
  %first = load i32, ptr %items
  %at = getelementptr i32, ptr %items, i64 1
  %second = load i32, ptr %at
  %a = icmp eq i32 %first, %key
  %b = icmp eq i32 %second, %key
  %any = or i1 %a, %b
  %new = select i1 %any, i32 1, i32 %old
  br i1 %any, label %found, label %done
found:
  store i32 %new, ptr %count, align 1
  br label %done
done:
  ret void
}
; BUG a store on a path that had none: br i1 %any => br i1 true
; BUG the last trip lost in unrolling: or i1 %a, %b => or i1 %a, %a

define i64 @search(ptr %p, i8 %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %end = icmp eq i64 %i, %n
  br i1 %end, label %done, label %look
look:
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  %byte = load i8, ptr %at
  %hit = icmp eq i8 %byte, %key
  br i1 %hit, label %done, label %latch
latch:
  %next = add i64 %i, 1
  br label %loop
done:
  %r = phi i64 [ -1, %loop ], [ %i, %look ]
  ret i64 %r
}
; AFTER
define i64 @search(ptr %p, i8 %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %again ]
  %end = icmp eq i64 %i, %n
  br i1 %end, label %done, label %look
look:
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  %byte = load i8, ptr %at
  %odd = or disjoint i64 %i, 1
  %hit = icmp eq i8 %byte, %key
  br i1 %hit, label %done, label %between
between:
  %stop = icmp eq i64 %odd, %n
  br i1 %stop, label %done, label %again
again:
  %beside = getelementptr inbounds i8, ptr %at, i64 1
  %other = load i8, ptr %beside
  %second = icmp eq i8 %other, %key
  %next = add i64 %i, 2
  br i1 %second, label %done, label %loop
done:
  %r = phi i64 [ -1, %loop ], [ %i, %look ], [ -1, %between ], [ %odd, %again ]
  ret i64 %r
}
; BUG an exit dropped in unrolling: br i1 %stop => br i1 false
; BUG an exit phi not updated for the copy: [ %odd, %again ] => [ %i, %again ]
; BUG a load widened past the end: %byte = load i8, ptr %at => %pair = load i16, ptr %at, align 1 \n %byte = trunc i16 %pair to i8

define i32 @swap(i32 %x, i32 %y, i8 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %i = phi i8 [ %n, %entry ], [ %next, %loop ]
  %next = add i8 %i, -1
  %again = icmp ne i8 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %a
}
; AFTER
define i32 @swap(i32 %x, i32 %y, i8 %n) {
entry:
  %count = add i8 %n, -1
  %wide = zext i8 %count to i32
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i32 %i, 1
  %again = icmp slt i32 %i, %wide
  br i1 %again, label %loop, label %done
done:
  ret i32 %a
}
; BUG phis copied one after the other: [ %a, %loop ] => [ %b, %loop ]
; BUG a trip count that wraps, sign-extended: zext => sext
; BUG a trip count assumed not to wrap: add i8 => add nsw i8

declare void @tick(i32)

define void @unswitch(i32 %n, i1 %c) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %again = icmp ult i32 %i, %n
  br i1 %again, label %body, label %done
body:
  br i1 %c, label %call, label %latch
call:
  call void @tick(i32 %i)
  br label %latch
latch:
  %next = add i32 %i, 1
  br label %test
done:
  ret void
}
; AFTER
define void @unswitch(i32 %n, i1 %c) {
entry:
  %f = freeze i1 %c
  br i1 %f, label %test, label %done
test:
  %i = phi i32 [ 0, %entry ], [ %next, %call ]
  %again = icmp ult i32 %i, %n
  br i1 %again, label %call, label %done
call:
  %next = add i32 %i, 1
  call void @tick(i32 %i)
  br label %test
done:
  ret void
}
; BUG unswitching without freeze: br i1 %f => br i1 %c
; BUG one trip too many: icmp ult => icmp ule
; BUG the counter after its step: @tick(i32 %i) => @tick(i32 %next)

define i32 @long_sum(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %item = load i32, ptr %at
  %more = add i32 %sum, %item
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, 1024
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
; AFTER
define i32 @long_sum(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %items = load <4 x i32>, ptr %at, align 4
  %more = add <4 x i32> %sum, %items
  %next = add nuw nsw i64 %i, 4
  %again = icmp ne i64 %next, 1024
  br i1 %again, label %loop, label %done
done:
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %more)
  ret i32 %r
}
; BUG the last vector left out: %next, 1024 => %next, 1020
; BUG a reduction of the stale sums: (<4 x i32> %more) => (<4 x i32> %sum)
