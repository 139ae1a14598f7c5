; RUN: hone llc -filetype=obj %s -o - | llvm-readelf -n -p .comment - | FileCheck %s
; RUN: hone llc %s -o - | llvm-mc -triple=x86_64-linux -filetype=obj | llvm-readelf -n -p .comment - | FileCheck %s
; CHECK-DAG: a front end
; CHECK-DAG: x86 feature: IBT, SHSTK

; RUN: hone llc %s -o - | FileCheck %s --check-prefix=PATCH
; PATCH:      patched:
; PATCH:      endbr64
; PATCH-NEXT: .ascii "\017\037D\000\000"
; PATCH:      .section __patchable_function_entries,"awo",@progbits,patched
; PATCH:      .quad {{.*}}+4
define void @patched() "patchable-function-entry"="5" {
  ret void
}

; Everywhere that an indirect branch may arrive is marked, and nowhere else.
; PATCH-LABEL: {{^}}arrivals:
; PATCH-NOT:   endbr64
; PATCH:       call setjmp
; PATCH:       endbr64
; PATCH-NOT:   endbr64
; PATCH:       jmp{{.*}} *
; PATCH-COUNT-3: endbr64
; PATCH-NOT:   endbr64
declare i32 @setjmp(ptr) returns_twice
declare void @work(i32)
declare i32 @personality(...)
define void @arrivals(ptr %p) nocf_check personality ptr @personality {
  call i32 @setjmp(ptr %p)
  store ptr blockaddress(@arrivals, %one), ptr %p
  store volatile ptr blockaddress(@arrivals, %two), ptr %p
  %target = load volatile ptr, ptr %p
  indirectbr ptr %target, [label %one, label %two]
one:
  invoke void @work(i32 1) to label %done unwind label %pad
two:
  call void @work(i32 2)
  br label %done
pad:
  landingpad {ptr, i32} catch ptr null
  call void @work(i32 3)
  br label %done
done:
  ret void
}

!llvm.ident = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = !{!"a front end"}
!1 = !{i32 8, !"cf-protection-branch", i32 1}
!2 = !{i32 8, !"cf-protection-return", i32 1}
