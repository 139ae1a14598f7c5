; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: folded_load:
; CHECK:       imull (%rdi), %e
define i32 @folded_load(ptr %p, i32 %x) {
  %loaded = load i32, ptr %p
  %product = mul i32 %loaded, %x
  ret i32 %product
}

; The store may change what the load would read.
; CHECK-LABEL: store_between:
; CHECK:       movl (%rdi), %e
; CHECK-NEXT:  movl $0, (%rdx)
define i32 @store_between(ptr %p, i32 %x, ptr %q) {
  %loaded = load i32, ptr %p
  store i32 0, ptr %q
  %product = mul i32 %loaded, %x
  ret i32 %product
}

; CHECK-LABEL: update_in_place:
; CHECK:       orl $4, (%rdi)
; CHECK-NEXT:  incq (%rsi)
; CHECK-NEXT:  ret
define void @update_in_place(ptr %p, ptr %q) {
  %flags = load i32, ptr %p
  %set = or i32 %flags, 4
  store i32 %set, ptr %p
  %count = load i64, ptr %q
  %next = add i64 %count, 1
  store i64 %next, ptr %q
  ret void
}

; Memory would be the minuend.
; CHECK-LABEL: subtrahend_in_memory:
; CHECK:       subl (%rdi), %esi
; CHECK-NEXT:  movl %esi, (%rdi)
define void @subtrahend_in_memory(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %new = sub i32 %x, %old
  store i32 %new, ptr %p
  ret void
}

; CHECK-LABEL: tests_one_byte:
; CHECK:       testb $1, 2(%rdi)
define i1 @tests_one_byte(ptr %p) {
  %word = load i32, ptr %p
  %bit = and i32 %word, 65536
  %is_set = icmp ne i32 %bit, 0
  ret i1 %is_set
}

; A volatile access keeps its width, and happens even if unused.
; CHECK-LABEL: volatile:
; CHECK:       movl (%rdi), %e
; CHECK-NEXT:  movl (%rdi), %e
define i1 @volatile(ptr %p) {
  %unused = load volatile i32, ptr %p
  %word = load volatile i32, ptr %p
  %bit = and i32 %word, 65536
  %is_set = icmp ne i32 %bit, 0
  ret i1 %is_set
}

; CHECK-LABEL: orderings:
; CHECK:       movl $1, (%rdi)
; CHECK-NEXT:  xchgl %esi, (%rdi)
; CHECK-NEXT:  mfence
; CHECK-NEXT:  ret
define void @orderings(ptr %p, i32 %x) {
  store atomic i32 1, ptr %p release, align 4
  store atomic i32 %x, ptr %p seq_cst, align 4
  fence acq_rel
  fence syncscope("singlethread") seq_cst
  fence seq_cst
  ret void
}

; CHECK-LABEL: atomic_updates:
; CHECK:       lock andl $-2, (%rdi)
; CHECK:       negl
; CHECK-NEXT:  lock xaddl
define i32 @atomic_updates(ptr %p, i32 %x) {
  %unused = atomicrmw and ptr %p, i32 -2 seq_cst
  %old = atomicrmw sub ptr %p, i32 %x seq_cst
  ret i32 %old
}

; CHECK-LABEL: retries:
; CHECK:       lock cmpxchgl
; CHECK-NEXT:  j{{n?e}}
define void @retries(ptr %p) {
entry:
  br label %again
again:
  %pair = cmpxchg ptr %p, i32 0, i32 1 acquire monotonic
  %succeeded = extractvalue {i32, i1} %pair, 1
  br i1 %succeeded, label %done, label %again
done:
  ret void
}

; CHECK-LABEL: upper_half:
; CHECK:       movswl 2(%rdi), %eax
define i32 @upper_half(ptr %p) {
  %word = load i32, ptr %p
  %half = ashr i32 %word, 16
  ret i32 %half
}

; No load is three bytes wide.
; CHECK-LABEL: upper_three_bytes:
; CHECK:       shrl $8,
define i32 @upper_three_bytes(ptr %p) {
  %word = load i32, ptr %p
  %rest = lshr i32 %word, 8
  ret i32 %rest
}

; CHECK-LABEL: stores_a_comparison:
; CHECK:       setl (%rdi)
define void @stores_a_comparison(ptr %p, i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %byte = zext i1 %less to i8
  store i8 %byte, ptr %p
  ret void
}

; The tail call's first argument on the stack goes where the byte is.
; CHECK-LABEL: overwritten_by_tail_call:
; CHECK:       movsbl 8(%rsp), %e
; CHECK:       movq %r{{..}}, 8(%rsp)
; CHECK:       jmp takes_eight
declare void @takes_eight([6 x i64], i64, i8 signext)
define void @overwritten_by_tail_call(ptr byval([2 x i64]) %copy, i64 %x) {
  %byte = load i8, ptr %copy
  tail call void @takes_eight([6 x i64] poison, i64 %x, i8 signext %byte)
  ret void
}

; CHECK-LABEL: after_empty_copy:
; CHECK:       movq 16(%rsp), %rax
define i64 @after_empty_copy(ptr byval({}) %empty, ptr byval(i64) %copy) {
  %word = load i64, ptr %copy
  ret i64 %word
}

; CHECK-LABEL: bypasses_cache:
; CHECK:       movntil %esi, (%rdi)
define void @bypasses_cache(ptr %p, i32 %x) {
  store i32 %x, ptr %p, !nontemporal !{i32 1}
  ret void
}
