; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t

; One register is left for three addresses.
define void @adds_neighbours(ptr %middle) {
  %before = getelementptr i32, ptr %middle, i64 -1
  %after = getelementptr i32, ptr %middle, i64 1
  call void asm "movl $1, %eax; addl $2, %eax; movl %eax, $0", "=*m,*m,*m,~{rax},~{rbx},~{rcx},~{rdx},~{rbp},~{rdi},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"(ptr elementtype(i32) %middle, ptr elementtype(i32) %before, ptr elementtype(i32) %after)
  ret void
}

define i32 @reads_far_away(ptr %base) {
  %far = getelementptr i8, ptr %base, i64 8589934592
  %result = call i32 asm inteldialect "mov $0, $1", "=r,*m"(ptr elementtype(i32) %far)
  ret i32 %result
}

@numbers = global [3 x i32] [i32 40, i32 0, i32 2]

define i32 @main() {
  call void @adds_neighbours(ptr getelementptr (i32, ptr @numbers, i64 1))
  %sum = call i32 @reads_far_away(ptr getelementptr (i8, ptr @numbers, i64 -8589934588))
  %error = sub i32 %sum, 42
  ret i32 %error
}
