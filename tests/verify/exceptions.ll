; RUN: %python %S/Inputs/break_rules.py %s

declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)
declare i32 @personality(...)

define void @itanium() personality ptr @personality {
; BREAK personality ptr @personality => ==> needs a personality
  invoke void @may_throw() to label %done unwind label %pad
  ; BREAK unwind label %pad => unwind label %done ==> must unwind to a pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  ; BREAK catch ptr null => ==> needs a clause
  ; BREAK ptr null => i32 0 ==> must be a pointer
  ; BREAK %exception => fence seq_cst \n %exception ==> pad
  resume { ptr, i32 } %exception
  ; BREAK { ptr, i32 } %exception => i8 0 ==> one type
done:
  ret void
  ; BREAK ret void => br label %pad ==> only be entered
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %outer
  ; BREAK [label %handler] => [label %handler, label %done] ==> must be catchpads
  ; BREAK %outer => %dispatch ==> into itself
handler:
  %catch = catchpad within %switch []
  invoke void @may_throw() [ "funclet"(token %catch) ] to label %again unwind label %inner
  ; BREAK [ "funclet"(token %catch) ] => ==> only one pad
again:
  call ptr @llvm.objc.retain(ptr null) [ "funclet"(token %catch) ]
  ; BREAK [ "funclet"(token %catch) ] => ==> needs a funclet bundle
  catchret from %catch to label %done
  ; BREAK catchret from %catch to label %done => cleanupret from %catch unwind to caller ==> must leave a cleanuppad
inner:
  %tidy = cleanuppad within %catch []
  ; BREAK %catch => %switch ==> must be within
  ; BREAK [] => [] \n freeze token %tidy ==> only for calls
  cleanupret from %tidy unwind label %outer
  ; BREAK label %outer => to caller ==> must go to one place
  ; BREAK %outer => %inner ==> within itself
outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
  ; BREAK to caller => label %dispatch ==> each other's exceptions
done:
  ret void
}
