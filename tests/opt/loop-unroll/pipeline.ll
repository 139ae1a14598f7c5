; RUN: hone opt -S -O3 %s | FileCheck %s --check-prefixes=CHECK,O3
; RUN: hone opt -S -O1 %s | FileCheck %s --check-prefixes=CHECK,O1

target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)

; Once the loop is unrolled, the array is indexed by constants and can live in registers.
; CHECK-LABEL: @local_array(
; O3-NOT:        alloca
; O3:            call void @use(i32 %a)
; O3-NEXT:       call void @use(i32 %b)
; O1:            alloca
define void @local_array(i32 %a, i32 %b) {
entry:
  %array = alloca [2 x i32]
  %second = getelementptr i32, ptr %array, i64 1
  store i32 %a, ptr %array
  store i32 %b, ptr %second
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %address = getelementptr i32, ptr %array, i64 %i
  %value = load i32, ptr %address
  call void @use(i32 %value)
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A pragma is obeyed at every level, whatever the loop holds.
; CHECK-LABEL: @pragma(
; CHECK-COUNT-3: call void @use
define void @pragma(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 2}
