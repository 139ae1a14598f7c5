; RUN: hone opt -S -verify-each --validate -passes=argpromotion %s | FileCheck %s

; CHECK-LABEL: @own_copy(i32 %p.val, i1 %c)
; CHECK-NOT:     {{load|store}}
; CHECK:         ret i32
define internal i32 @own_copy(ptr byval(i32) align 4 %p, i1 %c) {
entry:
  br i1 %c, label %write, label %read
write:
  store i32 9, ptr %p
  br label %read
read:
  %value = load i32, ptr %p
  ret i32 %value
}

; The store changes a byte of what is loaded.
; CHECK-LABEL: @overlapping(ptr
define internal i32 @overlapping(ptr byval(i32) align 4 %p) {
  %second = getelementptr i8, ptr %p, i64 1
  store i8 9, ptr %second
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @recursive(i32 %p.val, i1 %c)
; CHECK:         call i32 @recursive(i32 %p.val, i1 false)
define internal i32 @recursive(ptr %p, i1 %c) {
entry:
  %value = load i32, ptr %p
  br i1 %c, label %again, label %done
again:
  %inner = call i32 @recursive(ptr %p, i1 false)
  ret i32 %inner
done:
  ret i32 %value
}

; The inner call may see the store.
; CHECK-LABEL: @writes_then_recurses(ptr %p,
define internal i32 @writes_then_recurses(ptr %p, ptr %q, i1 %c) {
entry:
  %value = load i32, ptr %p
  br i1 %c, label %again, label %done
again:
  store i32 9, ptr %q
  %inner = call i32 @writes_then_recurses(ptr %p, ptr %q, i1 false)
  ret i32 %inner
done:
  ret i32 %value
}

; Only the caller knows that the store goes elsewhere.
; CHECK-LABEL: @private_to_caller(i32 %p.val, ptr %q)
define internal i32 @private_to_caller(ptr readonly captures(none) %p, ptr %q) {
  store i32 9, ptr %q
  %value = load i32, ptr %p
  ret i32 %value
}

define i32 @caller(ptr dereferenceable(4) align 4 %p, i1 %c) {
  %variable = alloca i32
  %a = call i32 @own_copy(ptr byval(i32) align 4 %p, i1 %c)
  %b = call i32 @overlapping(ptr byval(i32) align 4 %p)
  %d = call i32 @recursive(ptr %p, i1 %c)
  %e = call i32 @writes_then_recurses(ptr %p, ptr %p, i1 %c)
  store i32 %a, ptr %variable
  %f = call i32 @private_to_caller(ptr %variable, ptr %p)
  %bd = add i32 %b, %d
  %ef = add i32 %e, %f
  %sum = add i32 %bd, %ef
  ret i32 %sum
}

; CHECK-LABEL: @whole_vector(<8 x i64> %p.val)
define internal i64 @whole_vector(ptr %p) "min-legal-vector-width"="512" "prefer-vector-width"="256" {
  %vector = load <8 x i64>, ptr %p
  %lane = extractelement <8 x i64> %vector, i32 7
  ret i64 %lane
}

; This one may expect two registers where its caller fills one.
; CHECK-LABEL: @split_vector(ptr %p)
define internal i64 @split_vector(ptr %p) "min-legal-vector-width"="256" {
  %vector = load <8 x i64>, ptr %p
  %lane = extractelement <8 x i64> %vector, i32 7
  ret i64 %lane
}

define i64 @vector_caller(ptr %p) "min-legal-vector-width"="512" {
  %a = call i64 @whole_vector(ptr %p)
  %b = call i64 @split_vector(ptr %p)
  %sum = add i64 %a, %b
  ret i64 %sum
}

; The store is now to argument memory, which the attribute must allow.
; CHECK-LABEL: @writes_through(
; CHECK-SAME:    ptr %p.val) [[WIDENED:#[0-9]+]]
define internal void @writes_through(ptr %p) memory(write, argmem: read) {
  %target = load ptr, ptr %p
  store i32 1, ptr %target
  ret void
}

define void @passes_indirectly(ptr %target) {
  %slot = alloca ptr
  store ptr %target, ptr %slot
  call void @writes_through(ptr %slot)
  ret void
}
; CHECK: [[WIDENED]] = { memory(write, argmem: readwrite) }
