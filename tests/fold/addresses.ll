; RUN: hone opt -S -passes=instsimplify %s | FileCheck %s

@a = global [4 x i32] zeroinitializer, align 16
@b = global i32 0
@weak = extern_weak global i32
@table = constant { i32, ptr } { i32 7, ptr @b }
@replaceable = weak constant i32 3

; CHECK-LABEL: @offsets_add_up(
; CHECK-NEXT:    ret ptr getelementptr inbounds nuw (i8, ptr @a, i64 12)
define ptr @offsets_add_up() {
  %r = getelementptr i32, ptr getelementptr ([4 x i32], ptr @a, i64 0, i64 1), i64 2
  ret ptr %r
}

; CHECK-LABEL: @difference(
; CHECK-NEXT:    ret i64 8
define i64 @difference() {
  %r = sub i64 ptrtoint (ptr getelementptr (i8, ptr @a, i64 8) to i64), ptrtoint (ptr @a to i64)
  ret i64 %r
}

; CHECK-LABEL: @distinct(
; CHECK-NEXT:    ret i1 false
define i1 @distinct() {
  %r = icmp eq ptr getelementptr (i8, ptr @a, i64 15), @b
  ret i1 %r
}

; @b may come straight after @a.
; CHECK-LABEL: @one_past_the_end(
; CHECK-NEXT:    icmp
define i1 @one_past_the_end() {
  %r = icmp eq ptr getelementptr (i8, ptr @a, i64 16), @b
  ret i1 %r
}

; A weak declaration may be null.
; CHECK-LABEL: @may_be_null(
; CHECK-NEXT:    icmp
define i1 @may_be_null() {
  %r = icmp eq ptr @weak, null
  ret i1 %r
}

; CHECK-LABEL: @pointer_from_table(
; CHECK-NEXT:    ret i64 ptrtoint (ptr @b to i64)
define i64 @pointer_from_table() {
  %r = load i64, ptr getelementptr (i8, ptr @table, i64 8)
  ret i64 %r
}

; Only the linker knows the bytes of an address.
; CHECK-LABEL: @part_of_a_pointer(
; CHECK-NEXT:    load
define i16 @part_of_a_pointer() {
  %r = load i16, ptr getelementptr (i8, ptr @table, i64 10)
  ret i16 %r
}

; The linker may choose another definition.
; CHECK-LABEL: @weak_initializer(
; CHECK-NEXT:    load
define i32 @weak_initializer() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}
