; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t

; What was cast is in a vector register, so it cannot be the base.
define i64 @from_double(double %bits) {
  %address = bitcast double %bits to i64
  %result = call i64 asm "leaq ${1:a}, $0", "=r,p"(i64 %address)
  ret i64 %result
}

define i32 @main() {
  %result = call i64 @from_double(double 0x000000000000002A)
  %is_wrong = icmp ne i64 %result, 42
  %error = zext i1 %is_wrong to i32
  ret i32 %error
}
