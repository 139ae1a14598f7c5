; RUN: hone opt -S -passes=inferattrs %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; A freestanding program may give these names to functions that do anything.
; CHECK: declare i32 @abs(i32) [[ALL:#[0-9]+]]
; CHECK: declare ptr @malloc(i64) [[ONE:#[0-9]+]]
declare i32 @abs(i32) "no-builtins"
declare ptr @malloc(i64) "no-builtin-malloc"

; CHECK: declare i64 @strlen(ptr readonly captures(none))
declare i64 @strlen(ptr) "no-builtin-malloc"

; CHECK: attributes [[ALL]] = { "no-builtins" }
; CHECK: attributes [[ONE]] = { "no-builtin-malloc" }
