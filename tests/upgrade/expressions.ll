; RUN: split-file %s %t
; RUN: hone opt -S %t/code.ll | FileCheck %t/code.ll
; RUN: not hone opt -S %t/initializer.ll 2>&1 | FileCheck %t/initializer.ll

;--- code.ll
@g = extern_weak global i32

; What holds a removed expression goes too, but `ptrtoint` within it is still a constant.
; CHECK-LABEL: @nested(
; CHECK-NEXT:    [[LOW:%.+]] = and i64 ptrtoint (ptr @g to i64), 7
; CHECK-NEXT:    [[SUM:%.+]] = add i64 [[LOW]], 1
; CHECK-NEXT:    [[FIRST:%.+]] = insertvalue { i64, i64 } poison, i64 [[SUM]], 0
; CHECK-NEXT:    [[BOTH:%.+]] = insertvalue { i64, i64 } [[FIRST]], i64 5, 1
; CHECK-NEXT:    ret { i64, i64 } [[BOTH]]
define { i64, i64 } @nested() {
  ret { i64, i64 } { i64 add (i64 and (i64 ptrtoint (ptr @g to i64), i64 7), i64 1), i64 5 }
}

; Two edges from one block must carry the same instruction.
; CHECK-LABEL: @in_phi(
; CHECK:         [[TEST:%.+]] = icmp ne ptr @g, null
; CHECK-NEXT:    br i1 %which
; CHECK:         phi i1 [ [[TEST]], %entry ], [ [[TEST]], %entry ]
define i1 @in_phi(i1 %which) {
entry:
  br i1 %which, label %join, label %join
join:
  %exists = phi i1 [ icmp ne (ptr @g, ptr null), %entry ], [ icmp ne (ptr @g, ptr null), %entry ]
  ret i1 %exists
}

; CHECK-LABEL: @asm_goto(
; CHECK-NEXT:    callbr i32 asm "", "=r,r,!i,~{flags}"(i32 1)
define void @asm_goto() {
  callbr i32 asm "", "=r,r,i,~{flags}"(i32 1, ptr blockaddress(@asm_goto, %away)) to label %next [label %away]
next:
  ret void
away:
  ret void
}

;--- initializer.ll
; An initializer has nowhere to put an instruction.
; CHECK: error: {{.*}}and is not a constant expression
@g = global i64 and (i64 ptrtoint (ptr @g to i64), i64 7)
