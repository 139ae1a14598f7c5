; RUN: hone opt -S -passes=simplifycfg --validate %s | FileCheck %s
; RUN: hone opt -S -passes=simplify,simplifycfg --validate %s | FileCheck %s

declare void @work()

; CHECK-LABEL: @goes_on_after_undef(
; CHECK-NOT:     call
; CHECK:         ret i32 7
define i32 @goes_on_after_undef() {
  br i1 undef, label %extra, label %choice
extra:
  call void @work()
  br label %choice
choice:
  switch i8 undef, label %done [ i8 1, label %extra ]
done:
  ret i32 7
}

; CHECK-LABEL: @stops_at_poison(
; CHECK-NEXT:    unreachable
define i32 @stops_at_poison() {
  br i1 poison, label %extra, label %done
extra:
  call void @work()
  br label %done
done:
  ret i32 7
}

; CHECK-LABEL: @has_nowhere_to_go(
; CHECK-NEXT:    unreachable
define void @has_nowhere_to_go() {
  indirectbr ptr undef, []
}
