; RUN: hone opt -S -verify-each -passes=constmerge %s | FileCheck %s --implicit-check-not=gone

; A string is the same constant however it is spelled, and the one that stays takes the larger alignment.
; CHECK: @text = private unnamed_addr constant [2 x i8] c"ab", align 8
@text = private unnamed_addr constant [2 x i8] c"ab", align 1
@gone_text = private unnamed_addr constant [2 x i8] [i8 97, i8 98], align 8
; CHECK: @zeros = private unnamed_addr constant [2 x i8] zeroinitializer
@zeros = private unnamed_addr constant [2 x i8] c"\00\00"
@gone_zeros = private unnamed_addr constant [2 x i8] zeroinitializer

; CHECK: @far = private unnamed_addr addrspace(1) constant
@far = private unnamed_addr addrspace(1) constant [2 x i8] c"ab"
@gone_far = private unnamed_addr addrspace(1) constant [2 x i8] c"ab"
; CHECK: @compared = private constant
@compared = private constant [2 x i8] c"ab"

; Tables become equal once their strings are merged.
; CHECK: @table = private unnamed_addr constant [2 x ptr] [ptr @text, ptr getelementptr (i8, ptr @zeros, i64 1)]
@table = private unnamed_addr constant [2 x ptr] [ptr @text, ptr getelementptr (i8, ptr @gone_zeros, i64 1)]
@gone_table = private unnamed_addr constant [2 x ptr] [ptr @gone_text, ptr getelementptr (i8, ptr @zeros, i64 1)]

; CHECK: call void @use(ptr @table, ptr @table, ptr addrspace(1) @far, ptr addrspace(1) @far, ptr @compared)
define void @user() {
  call void @use(ptr @table, ptr @gone_table, ptr addrspace(1) @far, ptr addrspace(1) @gone_far, ptr @compared)
  ret void
}

declare void @use(ptr, ptr, ptr addrspace(1), ptr addrspace(1), ptr)
