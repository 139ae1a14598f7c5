; RUN: hone opt -S --validate -passes=instcombine %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

@quince = constant [7 x i8] c"quince\00"
@line = constant [6 x i8] c"done\0A\00"
@as_string = constant [3 x i8] c"%s\00"
; CHECK: [[DONE:@str.*]] = private unnamed_addr constant [5 x i8] c"done\00"

declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @memcpy(ptr, ptr, i64) nobuiltin
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare ptr @stpcpy(ptr, ptr)
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)

; CHECK-LABEL: @checked_read(
; CHECK-NOT:     call
; CHECK:         ret i32
define i32 @checked_read(ptr %from) {
  %word = alloca i32
  %room = call i64 @llvm.objectsize.i64.p0(ptr %word, i1 false, i1 true, i1 false)
  call ptr @__memcpy_chk(ptr %word, ptr %from, i64 4, i64 %room)
  %value = load i32, ptr %word
  ret i32 %value
}

; The first may overflow, and the second leaves no room for the NUL.
; CHECK-LABEL: @checks_stay(
; CHECK-NEXT:    @__memcpy_chk(
; CHECK-NEXT:    @__strcpy_chk(
define void @checks_stay(ptr %to, ptr %from, i64 %n) {
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 %n, i64 16)
  call ptr @__strcpy_chk(ptr %to, ptr @quince, i64 6)
  ret void
}

; CHECK-LABEL: @copy_to_end(
; CHECK-NEXT:    @llvm.memcpy{{.*}}@quince, i64 7,
; CHECK-NEXT:    getelementptr {{.*}} %to, i64 6
define ptr @copy_to_end(ptr %to) {
  %end = call ptr @stpcpy(ptr %to, ptr @quince)
  ret ptr %end
}

; CHECK-LABEL: @prints(
; CHECK-NEXT:    @puts(ptr {{.*}}[[DONE]])
; CHECK-NEXT:    @fwrite(ptr {{.*}}@quince, i64 6, i64 1, ptr %file)
; CHECK-NEXT:    @fputs(ptr %s, ptr %file)
define void @prints(ptr %file, ptr %s) {
  call i32 (ptr, ...) @printf(ptr @line)
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @quince)
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @as_string, ptr %s)
  ret void
}

; puts does not return the count.
; CHECK-LABEL: @counts(
; CHECK-NEXT:    @printf(
define i32 @counts() {
  %n = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %n
}

; CHECK-LABEL: @truncates(
; CHECK-NEXT:    @llvm.memcpy{{.*}}@quince, i64 3,
; CHECK:         store i8 0
; CHECK-NEXT:    ret i32 6
define i32 @truncates(ptr %to) {
  %n = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 4, ptr @as_string, ptr @quince)
  ret i32 %n
}

declare i32 @sprintf(ptr, ptr, ...)

; Neither function allows the strings to overlap.
; CHECK-LABEL: @prints_a_copy(
; CHECK-NEXT:    @strcpy(ptr %to, ptr %from)
define void @prints_a_copy(ptr %to, ptr %from) {
  call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @as_string, ptr %from)
  ret void
}

declare void @bcopy(ptr, ptr, i64)

; llvm.memmove would call this very function.
; CHECK-LABEL: @memmove(
; CHECK-NEXT:    @bcopy(
define ptr @memmove(ptr %to, ptr %from, i64 %n) {
  call void @bcopy(ptr %from, ptr %to, i64 %n)
  ret ptr %to
}
