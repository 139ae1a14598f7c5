; RUN: hone opt -disable-output -passes='print<branch-prob>' %s 2>&1 | FileCheck %s --check-prefix=EDGE
; RUN: hone opt -disable-output -passes='print<block-freq>' %s 2>&1 | FileCheck %s --check-prefix=BLOCK

declare void @abort() noreturn

; EDGE: edge %entry -> %missing probability is 0x30000000 / 0x80000000 = 37.50%
; EDGE: edge %loop -> %loop probability is 0x7c000000 / 0x80000000 = 96.88% [HOT edge]
; EDGE: edge %check -> %fail probability is {{.*}} = 0.00%
; BLOCK: %loop: float = 20{{$}}
define void @guessed(ptr %p, i1 %again, i1 %bad) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %missing, label %loop
loop:
  br i1 %again, label %loop, label %check
check:
  br i1 %bad, label %fail, label %missing
fail:
  call void @abort()
  unreachable
missing:
  ret void
}

; One edge leaves both loops, and all that enters comes out.
; BLOCK-LABEL: block-frequency-info: weighed
; BLOCK:      %outer: float = 4{{$}}
; BLOCK-NEXT: %inner: float = 8{{$}}
; BLOCK-NEXT: %done: float = 1{{$}}
define void @weighed(i8 %x) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  switch i8 %x, label %inner [ i8 0, label %outer
                               i8 1, label %done ], !prof !0
done:
  ret void
}

!0 = !{!"branch_weights", i32 4, i32 3, i32 1}
