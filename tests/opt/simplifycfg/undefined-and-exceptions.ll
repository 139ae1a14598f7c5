; RUN: hone opt -S -verify-each --validate -passes='simplifycfg<sink-common-insts>' %s | FileCheck %s

declare void @effect(i32)
declare void @quiet() nounwind
declare void @panic(i32) noreturn
declare i32 @personality(...)

; CHECK-LABEL: @after_noreturn(
; CHECK-NEXT:    call void @panic
; CHECK-NEXT:    unreachable
define void @after_noreturn() {
  call void @panic(i32 0)
  call void @effect(i32 1)
  ret void
}

; CHECK-LABEL: @null_on_one_edge(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @effect
; CHECK-NEXT:    load i32, ptr %p
define i32 @null_on_one_edge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @effect(i32 1)
  br label %join
join:
  %q = phi ptr [ null, %entry ], [ %p, %a ]
  %v = load i32, ptr %q
  ret i32 %v
}

; CHECK-LABEL: @null_is_an_address(
; CHECK-NEXT:    store i32 0, ptr null
define void @null_is_an_address() null_pointer_is_valid {
  store i32 0, ptr null
  ret void
}

; The call may end the program before the undefined part.
; CHECK-LABEL: @may_not_get_there(
; CHECK-NEXT:    call void @effect
; CHECK-NEXT:    unreachable
define void @may_not_get_there(ptr %p) {
  call void @effect(i32 1)
  store i32 0, ptr %p
  unreachable
}

; CHECK-LABEL: @keeps_what_it_learnt(
; CHECK:         [[SMALL:%.+]] = icmp ule i32 %x, 9
; CHECK-NEXT:    call void @llvm.assume(i1 [[SMALL]])
define i32 @keeps_what_it_learnt(i32 %x) {
entry:
  %large = icmp ugt i32 %x, 9
  br i1 %large, label %never, label %out
never:
  unreachable
out:
  ret i32 %x
}

; CHECK-LABEL: @needless_invokes(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @quiet()
; CHECK-NEXT:    call void @effect(i32 1)
; CHECK-NEXT:    ret void
define void @needless_invokes() personality ptr @personality {
entry:
  invoke void @quiet() to label %next unwind label %busy
next:
  invoke void @effect(i32 1) to label %out unwind label %idle
busy:
  %first = landingpad { ptr, i32 } cleanup
  call void @effect(i32 2)
  resume { ptr, i32 } %first
idle:
  %second = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %second
out:
  ret void
}

; CHECK-LABEL: @two_panics(
; CHECK:         [[CODE:%.+]] = select i1 %c, i32 1, i32 2
; CHECK-NEXT:    invoke void @panic(i32 [[CODE]])
; CHECK-NOT:     invoke
; CHECK:         call void @effect(i32 2)
define void @two_panics(i1 %c) personality ptr @personality {
entry:
  br i1 %c, label %a, label %b
a:
  invoke void @panic(i32 1) to label %never unwind label %pad
b:
  invoke void @panic(i32 2) to label %never unwind label %pad
never:
  unreachable
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @effect(i32 2)
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: @twin_pads(
; CHECK:         landingpad
; CHECK-NOT:     landingpad
; CHECK:         resume
define void @twin_pads() personality ptr @personality {
entry:
  invoke void @effect(i32 1) to label %next unwind label %a
next:
  invoke void @effect(i32 2) to label %out unwind label %b
a:
  %first = landingpad { ptr, i32 } cleanup
  br label %cleanup
b:
  %second = landingpad { ptr, i32 } cleanup
  br label %cleanup
cleanup:
  %exception = phi { ptr, i32 } [ %first, %a ], [ %second, %b ]
  call void @effect(i32 3)
  resume { ptr, i32 } %exception
out:
  ret void
}

; CHECK-LABEL: @empty_funclet(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @effect(i32 1)
; CHECK-NEXT:    ret void
define void @empty_funclet() personality ptr @personality {
entry:
  invoke void @effect(i32 1) to label %out unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
out:
  ret void
}

; The second handler would catch only what the first has.
; CHECK-LABEL: @repeated_handler(
; CHECK:         catchswitch within none [label %first, label %other] unwind
define void @repeated_handler() personality ptr @personality {
entry:
  invoke void @effect(i32 1) to label %out unwind label %dispatch
dispatch:
  %handlers = catchswitch within none [label %first, label %second, label %other] unwind to caller
first:
  %a = catchpad within %handlers [i32 1]
  catchret from %a to label %out
second:
  %b = catchpad within %handlers [i32 1]
  catchret from %b to label %out
other:
  %c = catchpad within %handlers [i32 2]
  catchret from %c to label %out
out:
  ret void
}

; The pads look alike, but it is the first exception that is resumed.
; CHECK-LABEL: @retry_keeps_first_exception(
; CHECK:         %first = landingpad
; CHECK:         %later = landingpad
; CHECK:         resume { ptr, i32 } %first
define void @retry_keeps_first_exception() personality ptr @personality {
  invoke void @effect(i32 0) to label %done unwind label %failed
failed:
  %first = landingpad { ptr, i32 } cleanup
  br label %retry
retry:
  invoke void @effect(i32 1) to label %recovered unwind label %failed_again
failed_again:
  %later = landingpad { ptr, i32 } cleanup
  br label %retry
recovered:
  resume { ptr, i32 } %first
done:
  ret void
}
