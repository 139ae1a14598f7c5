; RUN: hone opt -S --validate -passes=inferattrs,function-attrs %s | FileCheck %s

@sink = global ptr null
declare void @unknown()

; CHECK: declare noalias ptr @malloc(i64)
declare ptr @malloc(i64)

; CHECK: define i32 @reads(ptr readonly captures(none) %p) [[READS:#[0-9]+]]
define i32 @reads(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: define i32 @passes_on(ptr readonly captures(none) %p) [[READS]]
define i32 @passes_on(ptr %p) {
  %v = call i32 @reads(ptr %p)
  ret i32 %v
}

; Whoever reads @sink may write through it.
; CHECK: define void @publishes(ptr %p) {
define void @publishes(ptr %p) {
  store ptr %p, ptr @sink
  call void @unknown()
  ret void
}

; CHECK: define noalias ptr @allocates()
define ptr @allocates() {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}

; CHECK: define ptr @leaks()
define ptr @leaks() {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr @sink
  ret ptr %p
}

; CHECK: define void @spins(i1 %c) [[SPINS:#[0-9]+]]
define void @spins(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; On failure it acquires, so any memory may seem to change.
; CHECK: define void @acquires({{.*}}) [[ACQUIRES:#[0-9]+]]
define void @acquires(ptr %p) {
  %pair = cmpxchg ptr %p, i32 0, i32 1 monotonic acquire
  ret void
}

; CHECK: define linkonce_odr i32 @replaceable(ptr %p) {
define linkonce_odr i32 @replaceable(ptr %p) {
  ret i32 0
}

; CHECK-DAG: [[READS]] = { {{.*}}nounwind{{.*}}willreturn{{.*}}memory(argmem: read)
; CHECK-DAG: [[SPINS]] = { {{(nofree |norecurse |nosync |nounwind )+}}memory(none) }
; CHECK-DAG: [[ACQUIRES]] = { {{(nofree |norecurse |nounwind |willreturn )+}}}
