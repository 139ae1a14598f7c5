; RUN: hone opt -S --validate -verify-each -passes=infer-address-spaces %s | FileCheck %s --check-prefix=SPACE
; RUN: hone opt -S --validate -verify-each -passes=load-store-vectorizer %s | FileCheck %s --check-prefix=MERGE
target triple = "amdgcn-amd-amdhsa"

; SPACE-LABEL: @walks(
; SPACE:         [[P:%.+]] = phi ptr addrspace(1) [ %start, %entry ]
; SPACE:         store i32 0, ptr addrspace(1) [[P]]
; SPACE-NOT:     addrspacecast
define void @walks(ptr addrspace(1) %start, i8 %n) {
entry:
  %flat = addrspacecast ptr addrspace(1) %start to ptr
  br label %loop
loop:
  %p = phi ptr [ %flat, %entry ], [ %q, %loop ]
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i32 0, ptr %p
  %q = getelementptr inbounds i32, ptr %p, i64 1
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It may be in either space.
; SPACE-LABEL: @mixed(
; SPACE:         load i32, ptr %p
define i32 @mixed(i1 %c, ptr addrspace(1) %global, ptr addrspace(3) %local) {
  %a = addrspacecast ptr addrspace(1) %global to ptr
  %b = addrspacecast ptr addrspace(3) %local to ptr
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; MERGE-LABEL: @neighbours(
; MERGE:         load <2 x i32>, ptr addrspace(1) %from, align 4
; MERGE-NOT:     load
; MERGE:         store <2 x float> {{.*}}, ptr addrspace(1) %to, align 4
define void @neighbours(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %from1 = getelementptr i8, ptr addrspace(1) %from, i64 4
  %to1 = getelementptr i8, ptr addrspace(1) %to, i64 4
  %b = load float, ptr addrspace(1) %from1, align 4
  %a = load i32, ptr addrspace(1) %from, align 4
  store float %b, ptr addrspace(1) %to, align 4
  store i32 %a, ptr addrspace(1) %to1, align 4
  ret void
}

; The first store may change what the second load reads, which may in turn read what that store wrote.
; MERGE-LABEL: @overlapping(
; MERGE-NOT:     <2 x
define void @overlapping(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %from1 = getelementptr i8, ptr addrspace(1) %from, i64 4
  %to1 = getelementptr i8, ptr addrspace(1) %to, i64 4
  %a = load i32, ptr addrspace(1) %from, align 4
  store i32 %a, ptr addrspace(1) %to, align 4
  %b = load i32, ptr addrspace(1) %from1, align 4
  store i32 %b, ptr addrspace(1) %to1, align 4
  ret void
}
