; RUN: hone opt -S -verify-each -passes=inline %s | FileCheck %s

declare void @may_throw()
declare i32 @one_language(...)
declare i32 @another_language(...)

define void @first() personality ptr @one_language {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

define void @second() personality ptr @another_language {
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

; Either would suit a caller that has no personality, but it cannot take both.
; CHECK-LABEL: define void @calls_both() personality ptr @one_language
; CHECK-NOT:     @first
; CHECK:         call void @second()
define void @calls_both() {
  call void @first()
  call void @second()
  ret void
}
