; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s
; RUN: hone llc -relocation-model=static %s -o - | FileCheck %s --check-prefix=STATIC

@table = internal global [16 x i32] zeroinitializer
@outside = external global i32

; CHECK-LABEL: base_index_and_displacement:
; CHECK:       movl 20(%rdi,%rsi,4), %eax
; CHECK-NEXT:  ret
define i32 @base_index_and_displacement(ptr %p, i64 %i) {
  %next = add i64 %i, 3
  %element = getelementptr i32, ptr %p, i64 %next
  %field = getelementptr i8, ptr %element, i64 8
  %value = load i32, ptr %field
  ret i32 %value
}

; CHECK-LABEL: stride_of_three_words:
; CHECK:       leaq (%rsi,%rsi,2), [[INDEX:%r..]]
; CHECK-NEXT:  movq 16(%rdi,[[INDEX]],8), %rax
define i64 @stride_of_three_words(ptr %p, i64 %i) {
  %field = getelementptr {i64, i64, i64}, ptr %p, i64 %i, i32 2
  %value = load i64, ptr %field
  ret i64 %value
}

; CHECK-LABEL: narrow_index:
; CHECK:       movslq %esi, [[INDEX:%r..]]
; CHECK-NEXT:  movl 4(%rdi,[[INDEX]],4), %eax
define i32 @narrow_index(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %wide = sext i32 %next to i64
  %element = getelementptr i32, ptr %p, i64 %wide
  %value = load i32, ptr %element
  ret i32 %value
}

; Without nsw the sum may wrap at 32 bits, which an address would not.
; CHECK-LABEL: narrow_index_may_wrap:
; CHECK:       movl (%rdi,{{%r..}},4), %eax
define i32 @narrow_index_may_wrap(ptr %p, i32 %i) {
  %next = add i32 %i, 1
  %wide = sext i32 %next to i64
  %element = getelementptr i32, ptr %p, i64 %wide
  %value = load i32, ptr %element
  ret i32 %value
}

; A displacement has only 32 bits.
; CHECK-LABEL: distant:
; CHECK:       movabsq $4294967296
define i32 @distant(ptr %p) {
  %far = getelementptr i8, ptr %p, i64 4294967296
  %value = load i32, ptr %far
  ret i32 %value
}

; CHECK-LABEL: local_symbol:
; CHECK:       movl table+8(%rip), %eax
define i32 @local_symbol() {
  %value = load i32, ptr getelementptr (i8, ptr @table, i64 8)
  ret i32 %value
}

; An address relative to RIP has no index.
; CHECK-LABEL:  indexed_symbol:
; CHECK:        leaq table(%rip), [[BASE:%r..]]
; CHECK-NEXT:   movl ([[BASE]],%rdi,4), %eax
; STATIC-LABEL: indexed_symbol:
; STATIC:       movl table(,%rdi,4), %eax
define i32 @indexed_symbol(i64 %i) {
  %element = getelementptr i32, ptr @table, i64 %i
  %value = load i32, ptr %element
  ret i32 %value
}

; CHECK-LABEL: preemptible_symbol:
; CHECK:       movq outside@GOTPCREL(%rip), [[BASE:%r..]]
; CHECK-NEXT:  movl ([[BASE]]), %eax
define i32 @preemptible_symbol() {
  %value = load i32, ptr @outside
  ret i32 %value
}

; CHECK-LABEL: segment:
; CHECK:       movl %fs:(%rdi), %eax
define i32 @segment(ptr addrspace(257) %p) {
  %value = load i32, ptr addrspace(257) %p
  ret i32 %value
}

; CHECK-LABEL: compound_sum:
; CHECK:       leal 7(%rdi,%rsi,4), %eax
; CHECK-NEXT:  ret
define i32 @compound_sum(i32 %a, i32 %b) {
  %scaled = shl i32 %b, 2
  %sum = add i32 %a, %scaled
  %result = add i32 %sum, 7
  ret i32 %result
}

; CHECK-LABEL: shared_offset:
; CHECK:       shlq $4, %rsi
; CHECK-NEXT:  movq (%rdi,%rsi), %rax
; CHECK-NEXT:  xorq 8(%rdi,%rsi), %rax
define i64 @shared_offset(ptr %p, i64 %i) {
  %pair = getelementptr [2 x i64], ptr %p, i64 %i
  %next = getelementptr i8, ptr %pair, i64 8
  %first = load i64, ptr %pair
  %second = load i64, ptr %next
  %both = xor i64 %first, %second
  ret i64 %both
}

; CHECK-LABEL: field_as_index:
; CHECK:       shrl $12, %esi
; CHECK-NEXT:  andl $4080, %esi
; CHECK-NEXT:  movq (%rdi,%rsi), %rax
define i64 @field_as_index(ptr %p, i32 %word) {
  %shifted = lshr i32 %word, 16
  %field = and i32 %shifted, 255
  %index = zext i32 %field to i64
  %pair = getelementptr [2 x i64], ptr %p, i64 %index
  %value = load i64, ptr %pair
  ret i64 %value
}

; CHECK-LABEL: steps_back:
; CHECK-NOT:   neg
; CHECK:       subq %rsi,
define ptr @steps_back(ptr %p, i64 %n) {
  %back = sub i64 0, %n
  %result = getelementptr i8, ptr %p, i64 %back
  ret ptr %result
}

; CHECK-LABEL: copied_argument:
; CHECK:       movq 24(%rsp), %rax
; CHECK-NEXT:  ret
define i64 @copied_argument(ptr byval([4 x i64]) %p) {
  %third = getelementptr i8, ptr %p, i64 16
  %value = load i64, ptr %third
  ret i64 %value
}

; The encoding that would make rsp an index means that there is none.
; CHECK-LABEL: scaled_stack_pointer:
; CHECK:       movq %rsp, %rax
; CHECK-NEXT:  shlq $2, %rax
define i64 @scaled_stack_pointer() {
  %top = call ptr @llvm.stacksave()
  %number = ptrtoint ptr %top to i64
  %scaled = shl i64 %number, 2
  ret i64 %scaled
}

; Its value may be any number, so it cannot be reached from rip.
; CHECK-LABEL: absolute_symbol:
; CHECK:       movq .L{{.*}}(%rip), %rax
@number = external hidden global i8, !absolute_symbol !{i64 -1, i64 -1}
define ptr @absolute_symbol() {
  ret ptr @number
}

; Its definition may turn out to be in a library.
; STATIC-LABEL: borrowed_thread_local:
; STATIC:       borrowed@GOTTPOFF
@borrowed = available_externally thread_local global i32 1
define ptr @borrowed_thread_local() {
  ret ptr @borrowed
}

; The x87's stack must be empty at a call.
; CHECK-LABEL: thread_local_term:
; CHECK-NOT:   fld
; CHECK:       call __tls_get_addr
; CHECK:       faddp
@term = thread_local global x86_fp80 0xK00000000000000000000
define x86_fp80 @thread_local_term(x86_fp80 %x) {
  %loaded = load x86_fp80, ptr @term
  %sum = fadd x86_fp80 %x, %loaded
  ret x86_fp80 %sum
}
