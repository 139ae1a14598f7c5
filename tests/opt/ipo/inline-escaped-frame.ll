; RUN: hone opt -S -verify-each -passes=inline %s | FileCheck %s

declare void @effect()

define void @branches(i1 %c) {
  br i1 %c, label %loud, label %done
loud:
  call void @effect()
  br label %done
done:
  ret void
}

; Inlining the first call would push llvm.localescape out of the entry block.
; CHECK-LABEL: @escapes(
; CHECK:         call void @branches
; CHECK-NEXT:    @llvm.localescape
; CHECK-NOT:     @branches
; CHECK:         call void @effect()
define void @escapes(i1 %c) {
  %slot = alloca i32
  call void @branches(i1 %c)
  call void (...) @llvm.localescape(ptr %slot)
  call void @branches(i1 %c)
  ret void
}
