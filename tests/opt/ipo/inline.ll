; RUN: hone opt -S -verify-each --validate -passes=inline %s | FileCheck %s
; RUN: hone opt -disable-output -passes=inline -pass-remarks=inl -pass-remarks-missed=inl %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REMARK
; REMARK-DAG: 'pick' inlined into 'prunes'
; REMARK-DAG: 'replaceable' not inlined into 'refuses' because the linker may replace it

declare void @effect(ptr)

; CHECK-NOT: @pick(
define internal i32 @pick(i1 %c, i32 %x) {
entry:
  br i1 %c, label %quiet, label %loud
quiet:
  ret i32 %x
loud:
  call void @effect(ptr null)
  ret i32 0
}

; CHECK-LABEL: @prunes(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    ret i32 %x
define i32 @prunes(i32 %x) {
entry:
  %r = call i32 @pick(i1 true, i32 %x)
  ret i32 %r
}

; CHECK-LABEL: @joins_returns(
; CHECK:       pick.exit:
; CHECK-NEXT:    %r = phi i32
define i32 @joins_returns(i1 %c, i32 %x) {
entry:
  %r = call i32 @pick(i1 %c, i32 %x)
  ret i32 %r
}

define weak void @replaceable() { ret void }
define void @unwanted() noinline { ret void }
define void @wide() "target-features"="+avx2" { ret void }
define void @endless() {
  call void @endless()
  ret void
}

; CHECK-LABEL: @refuses(
; CHECK-NEXT:    call void @replaceable()
; CHECK-NEXT:    call void @unwanted()
; CHECK-NEXT:    call void @wide()
; CHECK-NEXT:    call void @endless()
define void @refuses() {
  call void @replaceable()
  call void @unwanted()
  call void @wide()
  call void @endless()
  ret void
}

define void @wanted() alwaysinline { ret void }
define void @ordinary() { ret void }

; CHECK-LABEL: @unoptimized(
; CHECK-NEXT:    call void @ordinary()
; CHECK-NEXT:    ret void
define void @unoptimized() noinline optnone {
  call void @wanted()
  call void @ordinary()
  ret void
}

define void @scribbles(ptr byval(i32) %p) {
  store i32 1, ptr %p
  tail call void @effect(ptr null)
  ret void
}

; The callee writes to a copy, which is now an alloca that a `tail` call could not be shown.
; CHECK-LABEL: @copies_byval(
; CHECK-NEXT:    [[COPY:%.+]] = alloca i32
; CHECK-NEXT:    @llvm.lifetime.start.p0(ptr [[COPY]])
; CHECK-NEXT:    @llvm.memcpy{{.*}}(ptr [[COPY]], ptr %q, i64 4
; CHECK-NEXT:    store i32 1, ptr [[COPY]]
; CHECK-NEXT:    {{^}}  call void @effect
; CHECK-NEXT:    @llvm.lifetime.end.p0(ptr [[COPY]])
define void @copies_byval(ptr %q) {
  tail call void @scribbles(ptr byval(i32) %q)
  ret void
}

define void @grows(i64 %n) alwaysinline {
  %p = alloca i8, i64 %n
  call void @effect(ptr %p)
  ret void
}

; CHECK-LABEL: @restores_stack(
; CHECK-NEXT:    [[SAVED:%.+]] = call ptr @llvm.stacksave
; CHECK:         @llvm.stackrestore.p0(ptr [[SAVED]])
define void @restores_stack(i64 %n) {
  call void @grows(i64 %n)
  ret void
}

define void @moves(ptr noalias %to, ptr %from) {
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  ret void
}

; CHECK-LABEL: @keeps_noalias(
; CHECK-NEXT:    @llvm.experimental.noalias.scope.decl(metadata [[SCOPE:![0-9]+]])
; CHECK-NEXT:    load {{.*}} !noalias [[SCOPE]]
; CHECK-NEXT:    store {{.*}} !alias.scope [[SCOPE]]
; CHECK-NEXT:    scope.decl
; CHECK-NOT:     [[SCOPE]]
; CHECK:         ret void
define void @keeps_noalias(ptr %a, ptr %b) {
  call void @moves(ptr %a, ptr %b)
  call void @moves(ptr %b, ptr %a)
  ret void
}

define i32 @seven() { ret i32 7 }
define i32 @applies(ptr %f) {
  %r = call i32 %f()
  ret i32 %r
}

; CHECK-LABEL: @follows_function_pointer(
; CHECK-NEXT:    ret i32 7
define i32 @follows_function_pointer() {
  %r = call i32 @applies(ptr @seven)
  ret i32 %r
}
