; RUN: hone opt -disable-output -passes='print<uniformity>' %s 2>&1 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: function: joins
; CHECK:      DIVERGENT: %id =
; CHECK:      DIVERGENT: br i1 %odd
; A uniform branch under a divergent one parts no lanes.
; CHECK:      {{^ *}}%inner = phi
; CHECK:      DIVERGENT: %outer = phi
; CHECK-NEXT: {{^ *}}%either = phi
; CHECK-NEXT: {{^ *}}%first = call
define amdgpu_kernel void @joins(i1 %c, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %top, label %join
top:
  br i1 %c, label %side, label %bottom
side:
  br label %bottom
bottom:
  %inner = phi i32 [ 1, %top ], [ 2, %side ]
  br label %join
join:
  %outer = phi i32 [ 0, %entry ], [ %inner, %bottom ]
  %either = phi i32 [ poison, %entry ], [ %n, %bottom ]
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %outer)
  ret void
}

; The lanes still in the loop agree on the counter, but each leaves with its own.
; CHECK-LABEL: function: leaves_late
; CHECK:      {{^ *}}%i = phi
; CHECK-NEXT: {{^ *}}%next = add
; CHECK:      DIVERGENT: %after = add
; CHECK-NEXT: {{^ *}}%global = load
; CHECK-NEXT: DIVERGENT: %private = load
define amdgpu_kernel void @leaves_late(ptr addrspace(1) %p, ptr addrspace(5) %q) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %exit
exit:
  %after = add i32 %next, 1
  %global = load i32, ptr addrspace(1) %p
  %private = load i32, ptr addrspace(5) %q
  ret void
}
