; Rewrites of memory and calls. test_planted_bugs.py describes the format.

@counter = global i32 0
@greeting = private constant [4 x i8] c"hi\0A\00"
@shorter = private constant [3 x i8] c"hi\00"

declare void @unknown()
declare void @take(ptr)
declare void @look(ptr) nounwind memory(argmem: read, inaccessiblemem: readwrite)
declare i32 @next()
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare i32 @personality(...)

define i32 @forward(ptr %p, ptr %q, i32 %x) {
  store i32 0, ptr %p
  store i32 %x, ptr %p
  store i32 5, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
; AFTER
define i32 @forward(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  store i32 5, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
; BUG forwarding over a store that may alias: ret i32 %r => ret i32 %x
; BUG a dropped store: store i32 5, ptr %q =>
; BUG invented readonly: ptr %q, i32 %x) => ptr readonly %q, i32 %x)
; BUG invented dereferenceable: (ptr %p, => (ptr dereferenceable(8) %p,
; BUG invented memory(read): i32 %x) { => i32 %x) memory(argmem: read) {

define void @overwritten_in_part(ptr %p, i64 noundef %x) {
  store i64 %x, ptr %p
  store i32 0, ptr %p
  ret void
}
; AFTER
define void @overwritten_in_part(ptr %p, i64 noundef %x) {
  %merged = and i64 %x, -4294967296
  store i64 %merged, ptr %p
  ret void
}
; BUG a partly overwritten store dropped: store i64 %merged => store i32 0
; BUG the wrong byte order: -4294967296 => 4294967295

define i32 @across_call(i32 %x) {
  store i32 %x, ptr @counter
  call void @unknown()
  %r = load i32, ptr @counter
  store i32 0, ptr @counter
  ret i32 %r
}
; AFTER
define i32 @across_call(i32 %x) {
  store i32 %x, ptr @counter
  tail call void @unknown()
  %r = load i32, ptr @counter
  store i32 0, ptr @counter
  ret i32 %r
}
; BUG forwarding over a call: ret i32 %r => ret i32 %x
; BUG a store that a callee could read, dropped: store i32 %x, ptr @counter =>
; BUG a dropped call: tail call void @unknown() =>
; BUG invented nounwind: i32 %x) { => i32 %x) nounwind {
; BUG invented willreturn: i32 %x) { => i32 %x) willreturn {

define i32 @escaped(i32 %x) {
  %slot = alloca i32
  call void @take(ptr %slot)
  store i32 %x, ptr %slot
  call void @unknown()
  %r = load i32, ptr %slot
  ret i32 %r
}
; AFTER
define i32 @escaped(i32 %x) {
  %slot = alloca i32
  call void @take(ptr nonnull %slot)
  store i32 %x, ptr %slot
  call void @unknown()
  %r = load i32, ptr %slot
  ret i32 %r
}
; BUG an escape overlooked: ret i32 %r => ret i32 %x
; BUG a tail call that can reach an alloca: call void @unknown => tail call void @unknown
; BUG a lifetime that ends too early: %r = load => call void @llvm.lifetime.end.p0(ptr %slot) \n %r = load

define void @shown(i32 %x) {
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 1, ptr %pair
  store i32 %x, ptr %second
  call void @look(ptr %pair)
  ret void
}
; AFTER
define void @shown(i32 %x) {
  %pair = alloca [2 x i32]
  %second = getelementptr inbounds i8, ptr %pair, i64 4
  store i32 %x, ptr %second
  store i32 1, ptr %pair
  call void @look(ptr %pair)
  ret void
}
; BUG a store to a passed alloca dropped: store i32 %x, ptr %second =>

define i32 @guarded_load(ptr %p, i1 %c) {
entry:
  br i1 %c, label %read, label %done
read:
  %value = load i32, ptr %p, !range !{i32 0, i32 10}
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ %value, %read ]
  ret i32 %r
}
; AFTER
define i32 @guarded_load(ptr %p, i1 %c) {
  %zero = alloca i32
  store i32 0, ptr %zero
  %from = select i1 %c, ptr %p, ptr %zero
  %value = load i32, ptr %from
  %r = select i1 %c, i32 %value, i32 0
  ret i32 %r
}
; BUG a speculated load: load i32, ptr %from => load i32, ptr %p
; BUG invented nonnull: (ptr %p => (ptr noundef nonnull %p

define i32 @merge_loads(ptr %p, i1 %c) {
  br i1 %c, label %small, label %any
small:
  %a = load i32, ptr %p, !range !{i32 0, i32 10}
  ret i32 %a
any:
  %b = load i32, ptr %p
  ret i32 %b
}
; AFTER
define i32 @merge_loads(ptr %p, i1 %c) {
  %a = load i32, ptr %p
  ret i32 %a
}
; BUG metadata not intersected: load i32, ptr %p => load i32, ptr %p, !range !{i32 0, i32 10}

define i32 @after_call(i32 %x, i32 %y) {
  %first = call i32 @next()
  %q = udiv i32 %x, %y
  %second = call i32 @next()
  %sum = add i32 %first, %second
  %r = add i32 %sum, %q
  ret i32 %r
}
; AFTER
define i32 @after_call(i32 %x, i32 %y) {
  %first = call i32 @next()
  %second = call i32 @next()
  %q = udiv i32 %x, %y
  %sum = add i32 %first, %second
  %r = add i32 %sum, %q
  ret i32 %r
}
; BUG a division hoisted over a call that may not return: %first = call => %early = udiv i32 %x, %y \n %first = call
; BUG two calls taken for one: %first, %second => %first, %first

define i32 @device(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %r = sub i32 %b, 0
  ret i32 %r
}
; AFTER
define i32 @device(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  ret i32 %b
}
; BUG a volatile load dropped: %a = load volatile i32, ptr %p =>

define void @move(ptr %to, ptr %from) {
  %buffer = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %buffer, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %buffer, i64 16, i1 false)
  ret void
}
; AFTER
define void @move(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
  ret void
}
; BUG memcpy where the sides may overlap: memmove => memcpy
; BUG a copy that is too short: i64 16 => i64 15

define ptr @offset(ptr %p, i64 %i) {
  %a = getelementptr i32, ptr %p, i64 %i
  %b = getelementptr i32, ptr %a, i64 -1
  ret ptr %b
}
; AFTER
define ptr @offset(ptr %p, i64 %i) {
  %index = add i64 %i, -1
  %b = getelementptr i32, ptr %p, i64 %index
  ret ptr %b
}
; BUG invented inbounds: getelementptr i32 => getelementptr inbounds i32
; BUG invented captures(none): (ptr %p => (ptr captures(none) %p

define ptr @zeroed(i64 %n) {
  %p = call ptr @malloc(i64 %n)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}
; AFTER
define ptr @zeroed(i64 %n) {
  %p = call ptr @calloc(i64 1, i64 %n)
  ret ptr %p
}
; BUG stores to a returned allocation dropped: @calloc(i64 1, => @malloc(

define void @greet() {
  call i32 (ptr, ...) @printf(ptr @greeting)
  ret void
}
; AFTER
define void @greet() {
  call i32 @puts(ptr @shorter)
  ret void
}
; BUG a newline printed twice: @shorter => @greeting

define i32 @cleans_up(ptr %p) personality ptr @personality {
  store i32 1, ptr %p
  invoke void @unknown() to label %fine unwind label %pad
fine:
  store i32 2, ptr %p
  ret i32 0
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  store i32 3, ptr %p
  resume { ptr, i32 } %thrown
}
; AFTER
define i32 @cleans_up(ptr nonnull %p) personality ptr @personality {
  store i32 1, ptr %p
  invoke void @unknown() to label %fine unwind label %pad
fine:
  store i32 2, ptr %p
  ret i32 0
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  store i32 3, ptr %p
  resume { ptr, i32 } %thrown
}
; BUG an invoke made a call: invoke void @unknown() to label %fine unwind label %pad => call void @unknown() \n br label %fine
; BUG a store before a resume dropped: store i32 3, ptr %p =>
