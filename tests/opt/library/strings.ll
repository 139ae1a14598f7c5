; RUN: hone opt -S --validate -passes=instcombine %s | FileCheck %s
target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

@pear = constant [5 x i8] c"pear\00"
@peach = constant [6 x i8] c"peach\00"
@blanks = constant [4 x i8] c" \09\0A\00"
@number = constant [7 x i8] c" -0x1f\00"
@huge = constant [21 x i8] c"99999999999999999999\00"
@writable = global [5 x i8] c"pear\00"
@replaceable = weak constant [5 x i8] c"pear\00"

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strstr(ptr, ptr)
declare i64 @strtol(ptr, ptr, i32)

; CHECK-LABEL: @length_of_either(
; CHECK-NEXT:    select i1 %c, i64 4, i64 5
define i64 @length_of_either(i1 %c) {
  %s = select i1 %c, ptr @pear, ptr @peach
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

; The program may write the first, the linker may replace the second, and the third call is not to the library.
; CHECK-LABEL: @lengths_unknown(
; CHECK-COUNT-3: call i64 @strlen
define i64 @lengths_unknown() {
  %a = call i64 @strlen(ptr @writable)
  %b = call i64 @strlen(ptr @replaceable)
  %c = call i64 @strlen(ptr @pear) nobuiltin
  %ab = add i64 %a, %b
  %abc = add i64 %ab, %c
  ret i64 %abc
}

; CHECK-LABEL: @is_empty(
; CHECK-NEXT:    load i8, ptr %s
; CHECK-NOT:     call
define i1 @is_empty(ptr %s) {
  %n = call i64 @strlen(ptr %s)
  %empty = icmp eq i64 %n, 0
  ret i1 %empty
}

; CHECK-LABEL: @order(
; CHECK-NEXT:    ret i32 1
define i32 @order() {
  %r = call i32 @strcmp(ptr @pear, ptr @peach)
  ret i32 %r
}

; CHECK-LABEL: @order_of_prefixes(
; CHECK-NEXT:    icmp ugt i64 %n, 3
define i32 @order_of_prefixes(i64 %n) {
  %r = call i32 @strncmp(ptr @pear, ptr @peach, i64 %n)
  ret i32 %r
}

; CHECK-LABEL: @equal_words(
; CHECK-COUNT-2: load i32, ptr %{{a|b}}, align 1
; CHECK-NEXT:    icmp eq i32
define i1 @equal_words(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 4)
  %same = icmp eq i32 %r, 0
  ret i1 %same
}

; CHECK-LABEL: @equal_blocks(
; CHECK-NEXT:    call i32 @bcmp(
define i1 @equal_blocks(ptr %a, ptr %b, i64 %n) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  %same = icmp eq i32 %r, 0
  ret i1 %same
}

; Neither a word nor bcmp gives the order of bytes.
; CHECK-LABEL: @ordered_words(
; CHECK-NEXT:    call i32 @memcmp(
define i1 @ordered_words(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 4)
  %less = icmp slt i32 %r, 0
  ret i1 %less
}

; CHECK-LABEL: @is_blank(
; CHECK-NOT:     call
; CHECK:         ret i1
define i1 @is_blank(i32 %c) {
  %place = call ptr @strchr(ptr @blanks, i32 %c)
  %found = icmp ne ptr %place, null
  ret i1 %found
}

; CHECK-LABEL: @absent(
; CHECK-NEXT:    ret ptr null
define ptr @absent() {
  %place = call ptr @strstr(ptr @peach, ptr @pear)
  ret ptr %place
}

; CHECK-LABEL: @parsed(
; CHECK-NEXT:    ret i64 -31
define i64 @parsed() {
  %n = call i64 @strtol(ptr @number, ptr null, i32 0)
  ret i64 %n
}

; This sets errno.
; CHECK-LABEL: @too_large(
; CHECK-NEXT:    call i64 @strtol
define i64 @too_large() {
  %n = call i64 @strtol(ptr @huge, ptr null, i32 10)
  ret i64 %n
}
