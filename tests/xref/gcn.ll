; The GPU back end, seen through both commands.

; RUN: hone llc -mcpu=gfx900 -debug-pass=Structure -filetype=null %s 2>&1 | hone xref refs:Post - | FileCheck %s
; CHECK:       Lines Matching refs:Post
; CHECK-EMPTY:
; CHECK-NEXT:  {{^[0-9]+}} Post-Dominator Tree Construction
; CHECK:       {{^[0-9]+}} Post RA hazard recognizer

; RUN: hone view -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix=PAGE
; PAGE: "language":"machine IR"{{.*}}"language":"assembly"{{.*}}"\ts_endpgm"

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %place
  %next = add i32 %i, 64
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
