; RUN: hone opt -S -passes=internalize '-internalize-public-api-list=entry,api_*' %s | FileCheck %s

; CHECK: @hidden_away = internal global
; CHECK: @pinned = global
; CHECK: @elsewhere = external global
@hidden_away = hidden global i32 0
@pinned = global i32 0
@elsewhere = external global i32
@llvm.used = appending global [1 x ptr] [ptr @pinned], section "llvm.metadata"

; CHECK: define void @entry(
define void @entry() {
  ret void
}

; CHECK: define void @api_open(
define void @api_open() {
  ret void
}

; CHECK: define internal void @entry_helper(
define weak void @entry_helper() {
  ret void
}
