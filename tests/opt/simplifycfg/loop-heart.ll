; RUN: hone opt -S -verify-each -passes=simplifycfg %s | FileCheck %s
; RUN: hone opt -S -verify-each -O3 %s | opt -passes=verify -disable-output

declare void @together() convergent

; The heart of a loop must stay the first convergent call of its block, even when the loop is gone.
; CHECK-LABEL: @runs_once(
; CHECK:       once:
; CHECK-NEXT:    %heart = call token @llvm.experimental.convergence.loop()
; CHECK-NEXT:    call void @together()
; CHECK-NEXT:    ret void
define void @runs_once() convergent {
  %entry = call token @llvm.experimental.convergence.entry()
  call void @together() [ "convergencectrl"(token %entry) ]
  br label %once
once:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
  br label %body
body:
  call void @together() [ "convergencectrl"(token %heart) ]
  br i1 false, label %once, label %done
done:
  ret void
}
