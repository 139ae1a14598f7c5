; RUN: hone opt -S --validate -verify-each -passes=structurizecfg %s | FileCheck %s --check-prefixes=CHECK,ALL
; RUN: hone opt -S --validate -verify-each -passes='structurizecfg<skip-uniform-regions>' %s | FileCheck %s --check-prefixes=CHECK,SKIP
target triple = "amdgcn-amd-amdhsa"

declare void @effect(i32)

; One side runs after the other, with a Flow block between. The back end does that itself, so it is left a diamond.
; CHECK-LABEL: @diamond(
; ALL:           br i1 %c, label %then, label %Flow
; ALL:         Flow:
; ALL:           br i1 %c, label %join, label %else
; SKIP:          br i1 %c, label %then, label %else
; SKIP-NOT:    Flow
define i32 @diamond(i1 %c, i32 %x) {
  br i1 %c, label %then, label %else
then:
  call void @effect(i32 1)
  br label %join
else:
  call void @effect(i32 2)
  br label %join
join:
  %r = phi i32 [ 0, %then ], [ %x, %else ]
  ret i32 %r
}

; `a && b` reaches its else side from two places, so that side goes under a guard.
; CHECK-LABEL: @short_circuit(
; CHECK:         %next{{[0-9]*}} = phi i32
; CHECK:         [[GUARD:%.+]] = icmp eq i32 %next
; CHECK-NEXT:    br i1 [[GUARD]], label %else, label %join
define void @short_circuit(i1 %a, i1 %b) {
  br i1 %a, label %second, label %else
second:
  br i1 %b, label %then, label %else
then:
  call void @effect(i32 1)
  br label %join
else:
  call void @effect(i32 2)
  br label %join
join:
  ret void
}

; The break goes through the latch, which becomes the loop's only way out.
; CHECK-LABEL: @breaks(
; CHECK:       header:
; CHECK:         br i1 %found, label %Flow, label %latch
; CHECK:       Flow:
; CHECK:         br i1 %Guard, label %header, label %exit
define i8 @breaks(i8 %n, i8 %key) {
entry:
  br label %header
header:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i8 %i, %key
  br i1 %found, label %exit, label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %header, label %exit
exit:
  %r = phi i8 [ %i, %header ], [ -1, %latch ]
  ret i8 %r
}

; All lanes of a kernel agree on its arguments, so these branches may stay as they are.
; CHECK-LABEL: @uniform(
; ALL:           icmp eq i32 %next
; SKIP-NOT:      icmp
; CHECK:         ret void
define amdgpu_kernel void @uniform(i1 %a, i1 %b) {
  br i1 %a, label %second, label %else
second:
  br i1 %b, label %join, label %else
else:
  call void @effect(i32 2)
  br label %join
join:
  ret void
}

; An edge out of an indirectbr cannot be moved.
; CHECK-LABEL: @indirect(
; CHECK-NOT:   Flow
define void @indirect(ptr %to) {
  indirectbr ptr %to, [label %a, label %b]
a:
  ret void
b:
  ret void
}
