; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t

; Each function returns 42.

; No register is left to hold an address.
define i32 @takes_every_register(ptr byval([2 x i32]) %passed) {
  %pair = alloca [2 x i32]
  %half = getelementptr i16, ptr %pair, i64 1
  %cast = bitcast ptr %half to ptr
  %second = getelementptr i16, ptr %cast, i64 1
  %passed_second = getelementptr i32, ptr %passed, i64 1
  call void asm "movl $1, %eax; addl $2, %eax; movl %eax, $0", "=*m,*m,m,~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"(ptr elementtype(i32) %second, ptr elementtype(i32) %passed_second, i32 2)
  %result = load i32, ptr %second
  ret i32 %result
}

; The variable is nearer to rsp, which the push moves.
define i32 @pushes() noredzone "frame-pointer"="all" {
  %small = alloca i32
  %large = alloca [400 x i8]
  store i32 0, ptr %small
  call void asm "pushq %rax; movl $$42, $0; popq %rax; movl $$0, $1", "=*m,=*m"(ptr elementtype(i32) %small, ptr elementtype([400 x i8]) %large)
  %result = load i32, ptr %small
  ret i32 %result
}

; Assembly that says it moves rsp gets a frame pointer.
define i32 @clobbers_stack_pointer() {
  %variable = alloca i32
  store i32 40, ptr %variable
  call void asm "pushq %rax; addl $$2, $0; popq %rax", "=*m,~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rsp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},~{memory}"(ptr elementtype(i32) %variable)
  %result = load i32, ptr %variable
  ret i32 %result
}

; If it takes rbp too, its addresses come in registers.
define i32 @clobbers_both_pointers() noredzone {
  %variable = alloca i32
  store i32 40, ptr %variable
  call void asm "pushq %rax; movl $1, %eax; addl %eax, $0; popq %rax", "=*m,m,~{rax},~{rsp},~{rbp},~{memory}"(ptr elementtype(i32) %variable, i32 2)
  %result = load i32, ptr %variable
  ret i32 %result
}

; Only the assembly touches this frame.
define i32 @realigned_in_intel_syntax() {
  %variable = alloca [2 x i32], align 64
  %result = call i32 asm inteldialect "mov dword ptr $1, 42\0Amov $0, dword ptr $1", "=r,=*m"(ptr elementtype(i32) %variable)
  ret i32 %result
}

define i32 @tied_in_memory() {
  %variable = alloca i32
  store i32 40, ptr %variable
  call void asm "incl $0; incl $1", "=*m,*0"(ptr elementtype(i32) %variable, ptr elementtype(i32) %variable)
  %result = load i32, ptr %variable
  ret i32 %result
}

@numbers = constant [2 x i32] [i32 7, i32 40]

define i32 @main() {
  %a = call i32 @takes_every_register(ptr byval([2 x i32]) @numbers)
  %b = call i32 @pushes()
  %c = call i32 @clobbers_stack_pointer()
  %d = call i32 @realigned_in_intel_syntax()
  %e = call i32 @clobbers_both_pointers()
  %f = call i32 @tied_in_memory()
  %ef = mul i32 %e, %f
  %ab = mul i32 %a, %b
  %cd = mul i32 %c, %d
  %abcd = mul i32 %ab, %cd
  %all = mul i32 %abcd, %ef
  %is_wrong = icmp ne i32 %all, 1194064448 ; 42 to the sixth, wrapped
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
