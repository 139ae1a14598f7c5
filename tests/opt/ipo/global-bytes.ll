; RUN: hone opt -S -verify-each -passes=globalopt %s | FileCheck %s

@shared = internal addrspace(3) global i32 0
@union = internal global { i8, [3 x i8] } { i8 1, [3 x i8] undef }

; Every use of the cast counts, not only the first in a function.
; CHECK-LABEL: @through_one_cast(
; CHECK-NEXT:    %old = load
; CHECK-NEXT:    store i32 %new
define i32 @through_one_cast(i32 %new) {
  %old = load i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  store i32 %new, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  ret i32 %old
}

; The first bytes could be read as 1 already, but only this store makes them sure to be.
; CHECK-LABEL: @defines_bytes(
; CHECK-NOT:     ret i8 {{undef|poison}}
define i8 @defines_bytes() {
  store i32 1, ptr @union
  %byte = load i8, ptr getelementptr (i8, ptr @union, i64 1)
  ret i8 %byte
}
