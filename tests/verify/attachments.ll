; RUN: %python %S/Inputs/break_rules.py %s

define void @annotated(ptr %p, i1 %which) {
  %byte = load i8, ptr %p, !range !{i8 0, i8 2, i8 4, i8 6}
  ; BREAK , i8 6 => ==> pairs
  ; BREAK i8 2 => i8 4 ==> overlap or touch
  ; BREAK i8 4, i8 6 => i8 -6, i8 -4 ==> ascend
  ; BREAK i8 2 => i8 0 ==> empty
  ; BREAK load i8 => load i16 ==> type that it describes
  %pointer = load ptr, ptr %p, !nonnull !{}, !align !{i64 8}
  ; BREAK load ptr => load i64 ==> cannot be on
  ; BREAK i64 8 => i64 6 ==> malformed
  ; BREAK !{} => !{i1 true} ==> malformed
  %quotient = fdiv float 1.0, 3.0, !fpmath !{float 2.5}
  ; BREAK 2.5 => -2.5 ==> malformed
  ; BREAK fpmath => tbaa ==> cannot be on
  store i32 0, ptr %p, !tbaa !0, !alias.scope !{!4}, !llvm.access.group !6
  br i1 %which, label %done, label %done, !prof !{!"branch_weights", i32 1, i32 9}
  ; BREAK , i32 9 => ==> needs 2 branch weights
  ; BREAK i32 9 => !"many" ==> integers
done:
  ret void
}

!0 = !{!1, !2, i64 4}
; BREAK i64 4 => i64 5 ==> within a scalar
; BREAK i64 4 => i32 4 ==> as wide
; BREAK i64 4 => i64 4, i64 2 ==> flag
; BREAK !2, => !{!"float", !3, i64 0}, ==> does not reach
!1 = !{!"pair", !2, i64 0, !2, i64 4}
; BREAK i64 0 => i64 8 ==> ascend
; BREAK !2, i64 4 => !2 ==> incomplete
!2 = !{!"int", !3, i64 0}
; BREAK !3 => !2 ==> must be a scalar
!3 = !{!"root"}
!4 = distinct !{!4, !5, !"scope"}
; BREAK !4, => i32 0, ==> a scope must
!5 = distinct !{!5}
; BREAK !5} => !5, i32 0} ==> a domain must
!6 = !{!7}
!7 = distinct !{}
; BREAK distinct => ==> malformed
