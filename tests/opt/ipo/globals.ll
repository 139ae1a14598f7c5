; RUN: hone opt -S -verify-each -passes=globalopt,constmerge,globaldce %s | FileCheck %s --implicit-check-not=gone

@gone_unchanged = internal global i32 4
@gone_unread = internal global i32 0
@gone_callback = internal global ptr null
@gone_cycle = internal global ptr @gone_function

; CHECK-DAG: @pair = internal
@pair = internal global { i32, i32 } { i32 1, i32 2 }
; CHECK-DAG: @escaped = internal global i32 5
@escaped = internal global i32 5
; CHECK-DAG: @constructed = global i32 9
@constructed = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @gone_constructor, ptr null }]

; CHECK-DAG: @text = private
@text = private unnamed_addr constant [2 x i8] c"a\00"
@gone_twin = private unnamed_addr constant [2 x i8] c"a\00"
; Its address may be compared.
; CHECK-DAG: @distinct = internal constant
@distinct = internal constant [2 x i8] c"a\00"

; The linker keeps a comdat whole.
; CHECK-DAG: @companion = linkonce_odr
$group = comdat any
@group = weak_odr global i32 0, comdat
@companion = linkonce_odr global i32 0, comdat($group)

declare void @use(...)

define internal void @gone_function() {
  store ptr null, ptr @gone_cycle
  ret void
}

define internal void @gone_constructor() {
  store i32 9, ptr @constructed
  ret void
}

; CHECK-LABEL: @fields(
; CHECK-NEXT:    %second = load i32
; CHECK-NEXT:    store i32 %x
; CHECK-NEXT:    %shared = load i32, ptr @escaped
; CHECK-NEXT:    @use(i32 4, i32 1, i32 %second, i32 %shared, ptr @escaped, ptr @text, ptr @text, ptr @distinct)
define void @fields(i32 %x) {
  %four = load i32, ptr @gone_unchanged
  store i32 %x, ptr @gone_unread
  %first = load i32, ptr @pair
  %second = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
  store i32 %x, ptr getelementptr (i8, ptr @pair, i64 4)
  %shared = load i32, ptr @escaped
  call void (...) @use(i32 %four, i32 %first, i32 %second, i32 %shared, ptr @escaped, ptr @text, ptr @gone_twin, ptr @distinct)
  ret void
}

define internal void @handler() { ret void }

define void @installs() {
  store ptr @handler, ptr @gone_callback
  ret void
}

; Calling null would be undefined, so it must be the one other value.
; CHECK-LABEL: @dispatches(
; CHECK-NEXT:    call fastcc void @handler()
define void @dispatches() {
  %f = load ptr, ptr @gone_callback
  call void %f()
  ret void
}
