; RUN: hone opt -S -passes=lower-sizeof -validate %s | FileCheck %s
; RUN: hone opt -S -O2 %s | FileCheck %s --check-prefix=O2

target datalayout = "e-i64:64"

%Pair = type { i32, i64 }
@pair = external global %Pair

; CHECK-LABEL: @cleared(
; CHECK:         i8 0, i64 16, i1 false)
; CHECK:         add i32 %first, 8
; O2-LABEL:    @cleared(
; O2-NEXT:       ret i32 8
define i32 @cleared() {
  %local = alloca %Pair
  call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 ptrtoint (ptr getelementptr (%Pair, ptr null, i32 1) to i64), i1 false)
  %first = load i32, ptr %local
  %sum = add i32 %first, ptrtoint (ptr getelementptr (%Pair, ptr null, i32 0, i32 1) to i32)
  ret i32 %sum
}

; Only the linker knows this one.
; CHECK-LABEL: @address(
; CHECK-NEXT:    ret i64 ptrtoint
define i64 @address() {
  ret i64 ptrtoint (ptr getelementptr (%Pair, ptr @pair, i32 1) to i64)
}

; Only the processor knows this one.
; CHECK-LABEL: @scalable(
; CHECK-NEXT:    ret i64 ptrtoint
define i64 @scalable() {
  ret i64 ptrtoint (ptr getelementptr (<vscale x 4 x i32>, ptr null, i32 1) to i64)
}
