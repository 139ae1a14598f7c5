; A trampoline runs on the stack, so the object asks for an executable one.
; RUN: hone llc -relocation-model=pic -filetype=obj %s -o %t.o
; RUN: gcc %t.o -Wl,--no-warn-execstack -o %t && %t

; The declaration alone does not.
; RUN: grep -v 'call void @llvm.init' %s | hone llc - -o - | FileCheck %s
; CHECK: .section ".note.GNU-stack","",@progbits

declare void @llvm.init.trampoline(ptr, ptr, ptr)

define internal i32 @nested(ptr nest %outer) {
  %value = load i32, ptr %outer
  ret i32 %value
}

define i32 @main() {
  %status = alloca i32
  %room = alloca [32 x i8]
  store i32 0, ptr %status
  call void @llvm.init.trampoline(ptr %room, ptr @nested, ptr %status)
  %entry = call ptr @llvm.adjust.trampoline(ptr %room)
  %result = call i32 %entry()
  ret i32 %result
}
