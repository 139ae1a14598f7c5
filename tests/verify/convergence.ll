; RUN: %python %S/Inputs/break_rules.py %s

declare void @together() convergent

define void @tokens(i1 %again) convergent {
; BREAK convergent => ==> convergent function
  %entry = call token @llvm.experimental.convergence.entry()
  ; BREAK %entry => call token @llvm.experimental.convergence.anchor() \n %entry ==> first convergent call
  %anchor = call token @llvm.experimental.convergence.anchor()
  call void @together() [ "convergencectrl"(token %anchor) ]
  ; BREAK [ "convergencectrl"(token %anchor) ] => ==> cannot mix
  ; BREAK %anchor => none ==> from a convergence intrinsic
  ; BREAK call => call void @together() [ "convergencectrl"(token %entry) ] \n call ==> must nest
  br label %loop
loop:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
  ; BREAK [ "convergencectrl"(token %entry) ] => ==> loop takes a token
  br label %body
body:
  call void @together() [ "convergencectrl"(token %heart) ]
  ; BREAK %heart => %entry ==> from outside
  ; BREAK call void @together() [ "convergencectrl"(token %heart) => call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ==> from outside
  br i1 %again, label %loop, label %done
done:
  call void @together() [ "convergencectrl"(token %entry) ]
  ret void
}
