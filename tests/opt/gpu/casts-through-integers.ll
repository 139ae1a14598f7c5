; RUN: hone opt -S -passes=infer-address-spaces %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @same_bits(
; CHECK-NEXT:    store i32 0, ptr addrspace(1) %p
define void @same_bits(ptr addrspace(1) %p) {
  %number = ptrtoint ptr addrspace(1) %p to i64
  %flat = inttoptr i64 %number to ptr
  store i32 0, ptr %flat
  ret void
}

; An offset in LDS is not the flat address of that place, and half an address is no address.
; CHECK-LABEL: @other_bits(
; CHECK:         store i32 0, ptr %widened
; CHECK:         store i32 0, ptr %cut
define void @other_bits(ptr addrspace(3) %local, ptr addrspace(1) %global) {
  %offset = ptrtoint ptr addrspace(3) %local to i64
  %widened = inttoptr i64 %offset to ptr
  store i32 0, ptr %widened
  %low = ptrtoint ptr addrspace(1) %global to i32
  %cut = inttoptr i32 %low to ptr
  store i32 0, ptr %cut
  ret void
}
