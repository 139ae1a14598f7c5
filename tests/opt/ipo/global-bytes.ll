; RUN: hone opt -S -verify-each -passes=globalopt %s | FileCheck %s

@shared = internal addrspace(3) global i32 0

; Every use of the cast counts, not only the first in a function.
; CHECK-LABEL: @through_one_cast(
; CHECK-NEXT:    %old = load
; CHECK-NEXT:    store i32 %new
define i32 @through_one_cast(i32 %new) {
  %old = load i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  store i32 %new, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  ret i32 %old
}
