; A personality routine that is not known may act on frames that have no landing pads. C++'s does not.
; RUN: hone llc %s -o - | FileCheck %s
; RUN: hone llc -filetype=obj %s -o - | llvm-dwarfdump --eh-frame - | grep -c 'LSDA Address' | grep -x 1
declare i32 @own_personality(...)
declare i32 @__gxx_personality_v0(...)
declare void @work()

; CHECK-LABEL: {{^}}unknown:
; CHECK:         .cfi_personality
define void @unknown() personality ptr @own_personality {
  call void @work()
  ret void
}

; CHECK-LABEL: {{^}}usual:
; CHECK-NOT:     .cfi_personality
; CHECK:         .cfi_endproc
define void @usual() personality ptr @__gxx_personality_v0 {
  call void @work()
  ret void
}
