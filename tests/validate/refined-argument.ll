; RUN: hone opt --validate -disable-output -passes=instcombine %s 2>&1 | FileCheck %s
; The first argument is poison before and 1 after. What the callee makes of poison says nothing about 1.

; CHECK: checked 1 of 1 changed functions
declare i32 @pure(i32) memory(none)

define i8 @iterate(i8 %a2) {
entry:
  %v1 = sub nuw i8 0, %a2
  %v2 = or i8 1, %v1
  br label %loop4

loop4:
  %state = phi i8 [ %v2, %entry ], [ %v18, %rest12 ]
  %x10 = phi i8 [ 0, %entry ], [ %state, %rest12 ]
  %i5 = phi i8 [ 0, %entry ], [ %v22, %rest12 ]
  %v11 = icmp eq i8 %i5, 6
  br i1 %v11, label %exit6, label %rest12

rest12:
  %v16 = zext i8 %state to i32
  %v17 = call i32 @pure(i32 %v16)
  %v18 = trunc nsw i32 %v17 to i8
  %v22 = add i8 %i5, 1
  br label %loop4

exit6:
  ret i8 %x10
}
