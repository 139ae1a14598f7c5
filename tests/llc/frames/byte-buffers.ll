; RUN: hone llc -O0 -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t

; Buffers of bytes start at words, whatever lies between them.
define i32 @main() {
  %flag = alloca i8
  %first = alloca [17 x i8]
  %second = alloca [19 x i8]
  store volatile i8 0, ptr %flag
  %a = ptrtoint ptr %first to i32
  %b = ptrtoint ptr %second to i32
  %either = or i32 %a, %b
  %misalignment = and i32 %either, 7
  ret i32 %misalignment
}
