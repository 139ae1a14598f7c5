; RUN: hone opt -disable-output -passes='print<memoryssa>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: MemorySSA for function: loop
; CHECK:       ; 1 = MemoryDef(liveOnEntry)
; CHECK-NEXT:    store i32 0, ptr %p
; CHECK:       ; 2 = MemoryPhi({%entry,1},{%loop,3})
; CHECK-NEXT:  ; MemoryUse(1)
; CHECK-NEXT:    %kept = load
; CHECK-NEXT:  ; MemoryUse(2)
; CHECK-NEXT:    %changed = load
; CHECK-NEXT:  ; 3 = MemoryDef(2)
define void @loop(ptr noalias %p, ptr %q, i1 %c) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %kept = load i32, ptr %p
  %changed = load i32, ptr %q
  store i32 %kept, ptr %q
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; An int is no float and no other field, but a char may be anything.
; CHECK-LABEL: MemorySSA for function: type_tags
; CHECK:       ; MemoryUse(1)
; CHECK-NEXT:    %second = load
; CHECK-NEXT:  ; MemoryUse(2)
; CHECK-NEXT:    %any.int = load
define void @type_tags(ptr %a, ptr %b, ptr %c, ptr %d) {
  store i8 0, ptr %a, !tbaa !{!1, !1, i64 0}
  store i32 0, ptr %b, !tbaa !{!4, !2, i64 0}
  store float 0.0, ptr %c, !tbaa !{!3, !3, i64 0}
  %second = load i32, ptr %d, !tbaa !{!4, !2, i64 4}
  %any.int = load i32, ptr %d, !tbaa !{!2, !2, i64 0}
  ret void
}

; The second load is also in a scope that the store does not exclude.
; CHECK-LABEL: MemorySSA for function: scopes
; CHECK:       ; MemoryUse(liveOnEntry)
; CHECK-NEXT:    %excluded = load
; CHECK-NEXT:  ; MemoryUse(1)
define void @scopes(ptr %p, ptr %q) {
  store i32 0, ptr %p, !noalias !{!6}
  %excluded = load i32, ptr %q, !alias.scope !{!6}
  %not.excluded = load i32, ptr %q, !alias.scope !{!6, !7}
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = distinct !{!7, !5}
