; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: big_endian_load:
; CHECK:       movzwl (%rdi), %eax
; CHECK-NEXT:  rolw $8, %ax
define i32 @big_endian_load(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  %second = load i8, ptr %q
  %high = zext i8 %first to i32
  %low = zext i8 %second to i32
  %raised = shl i32 %high, 8
  %both = or i32 %raised, %low
  ret i32 %both
}

; The byte between them is not wanted.
; CHECK-LABEL: gap:
; CHECK-COUNT-2: movzbl
define i32 @gap(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 2
  %first = load i8, ptr %p
  %second = load i8, ptr %q
  %high = zext i8 %first to i32
  %low = zext i8 %second to i32
  %raised = shl i32 %high, 8
  %both = or i32 %raised, %low
  ret i32 %both
}

; CHECK-LABEL: numbers:
; CHECK:       movl $131073, (%rdi)
; CHECK-NEXT:  ret
define void @numbers(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 2
  store i16 2, ptr %q
  store i16 1, ptr %p
  ret void
}

; The load may need to see the first store.
; CHECK-LABEL: load_between:
; CHECK:       movw $2, 2(%rdi)
; CHECK:       movw $1, (%rdi)
define i16 @load_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 2
  store i16 2, ptr %q
  %seen = load i16, ptr %other
  store i16 1, ptr %p
  ret i16 %seen
}
