; RUN: hone opt -S -verify-each --validate -passes='simplifycfg<switch-to-lookup;switch-range-to-icmp>' %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK: @switch.table.table = private unnamed_addr constant [4 x i32] [i32 11, i32 300, i32 0, i32 -7]

declare void @effect(i32)

; CHECK-LABEL: @ladder(
; CHECK:         switch i32 %x, label %out [
; CHECK-NEXT:      i32 4, label %a
; CHECK-NEXT:      i32 8, label %b
; CHECK-NEXT:    ]
define void @ladder(i32 %x) {
entry:
  %is4 = icmp eq i32 %x, 4
  br i1 %is4, label %a, label %second
second:
  %not8 = icmp ne i32 %x, 8
  br i1 %not8, label %third, label %b
third:
  %again = icmp eq i32 %x, 4
  br i1 %again, label %b, label %out
a:
  call void @effect(i32 1)
  br label %out
b:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; The odd term is now tested first, so it is frozen.
; CHECK-LABEL: @chain(
; CHECK:         freeze i1 %odd
; CHECK:         switch i8 %x, label %out [
; CHECK-NEXT:      i8 9, label %a
; CHECK-NEXT:      i8 32, label %a
define void @chain(i8 %x, i1 %odd) {
entry:
  %tab = icmp eq i8 %x, 9
  %space = icmp eq i8 %x, 32
  %blank = or i1 %tab, %space
  %any = select i1 %blank, i1 true, i1 %odd
  br i1 %any, label %a, label %out
a:
  call void @effect(i32 1)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @one_range(
; CHECK:         [[OFFSET:%.+]] = add i32 %x, 1
; CHECK-NEXT:    icmp ult i32 [[OFFSET]], 3
define void @one_range(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 -1, label %a
                              i32 0, label %a
                              i32 1, label %a ]
a:
  call void @effect(i32 1)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @impossible_case(
; CHECK-NOT:     @effect(i32 1)
; CHECK:       }
define void @impossible_case(i32 %x) {
entry:
  %even = shl i32 %x, 1
  switch i32 %even, label %out [ i32 3, label %a
                                 i32 4, label %b ]
a:
  call void @effect(i32 1)
  br label %out
b:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @clamped(
; CHECK-NOT:     umin
; CHECK:         switch i32 %x, label %rest [
define void @clamped(i32 %x) {
entry:
  %tag = call i32 @llvm.umin.i32(i32 %x, i32 2)
  switch i32 %tag, label %never [ i32 0, label %a
                                  i32 1, label %out
                                  i32 2, label %rest ]
never:
  unreachable
a:
  call void @effect(i32 1)
  br label %out
rest:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @tested_in_a_case(
; CHECK-NOT:     @effect(i32 2)
; CHECK:       }
define void @tested_in_a_case(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 1, label %a
                              i32 5, label %a ]
a:
  call void @effect(i32 1)
  %three = icmp eq i32 %x, 3
  br i1 %three, label %b, label %out
b:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @three_way(
; CHECK:         [[GREATER:%.+]] = icmp sgt i32 %x, %y
; CHECK-NEXT:    br i1 [[GREATER]], label %out, label %a
define void @three_way(i32 %x, i32 %y) {
entry:
  %order = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  switch i8 %order, label %out [ i8 -1, label %a
                                 i8 0, label %a ]
a:
  call void @effect(i32 1)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @two_results(
; CHECK-COUNT-2: select i1
; CHECK-NEXT:    ret i32
define i32 @two_results(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 10, label %a
                              i32 20, label %b ]
a:
  br label %out
b:
  br label %out
out:
  %r = phi i32 [ 0, %entry ], [ 5, %a ], [ 9, %b ]
  ret i32 %r
}

; CHECK-LABEL: @table(
; CHECK:         %switch.tableidx = sub i32 %x, 20
; CHECK-NEXT:    icmp ult i32 %switch.tableidx, 4
; CHECK:         load i32, ptr %switch.gep
define i32 @table(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 20, label %a
                              i32 21, label %b
                              i32 23, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i32 [ 0, %entry ], [ 11, %a ], [ 300, %b ], [ -7, %c ]
  ret i32 %r
}

; CHECK-LABEL: @line_and_mask(
; CHECK-NOT:     icmp
; CHECK-DAG:     mul i32 %x, 10
; CHECK-DAG:     lshr i32 9, %x
define i32 @line_and_mask(i32 %x, ptr %p) {
entry:
  switch i32 %x, label %never [ i32 0, label %out
                                i32 1, label %b
                                i32 2, label %c
                                i32 3, label %d ]
never:
  unreachable
b:
  br label %out
c:
  br label %out
d:
  br label %out
out:
  %r = phi i32 [ 1, %entry ], [ 11, %b ], [ 21, %c ], [ 31, %d ]
  %flag = phi i1 [ true, %entry ], [ false, %b ], [ false, %c ], [ true, %d ]
  store i1 %flag, ptr %p
  ret i32 %r
}

; The default has work to do, so a mask tells the hole from the cases.
; CHECK-LABEL: @two_tables_with_a_hole(
; CHECK:         lshr i32 27, %x
; CHECK:         @switch.table.two_tables_with_a_hole,
; CHECK:         @switch.table.two_tables_with_a_hole.1,
define i32 @two_tables_with_a_hole(i32 range(i32 0, 8) %x) {
entry:
  switch i32 %x, label %other [ i32 0, label %a
                                i32 1, label %out
                                i32 3, label %out
                                i32 4, label %out ]
other:
  call void @effect(i32 1)
  unreachable
a:
  br label %out
out:
  %p = phi i32 [ 0, %a ], [ 1, %entry ], [ 1, %entry ], [ 1, %entry ]
  %q = phi i32 [ 1, %a ], [ 5, %entry ], [ 5, %entry ], [ 5, %entry ]
  %r = add i32 %p, %q
  ret i32 %r
}

; A table would be almost all holes.
; CHECK-LABEL: @sparse(
; CHECK:         switch i32 %x
define i32 @sparse(i32 %x) {
entry:
  switch i32 %x, label %out [ i32 20, label %a
                              i32 2001, label %b
                              i32 90000, label %c ]
a:
  br label %out
b:
  br label %out
c:
  br label %out
out:
  %r = phi i32 [ 0, %entry ], [ 11, %a ], [ 300, %b ], [ -7, %c ]
  ret i32 %r
}
