; No phi can carry a token out of its loop, so nothing may go round the loop that makes it.
; RUN: hone opt -S -verify-each -passes=simple-loop-unswitch %s | FileCheck %s
; RUN: hone opt -S -verify-each -passes=loop-deletion %s | FileCheck %s
; RUN: hone opt -S -verify-each -passes=indvars %s | FileCheck %s
; RUN: hone opt -S -verify-each -O3 %s | FileCheck %s

declare void @together() convergent

; CHECK-LABEL: @invariant_exit(
; CHECK:       %heart = {{.*}}call token
; CHECK:       br i1 %again
; CHECK:       "convergencectrl"(token %heart)
define void @invariant_exit(i1 %again) convergent {
  %entry = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
  br i1 %again, label %loop, label %done
done:
  call void @together() [ "convergencectrl"(token %heart) ]
  ret void
}

; Threads that leave in one iteration meet in the call, so the iterations count.
; CHECK-LABEL: @counted(
; CHECK:       %heart = {{.*}}call token
; CHECK:       icmp {{.*}}%count
; CHECK:       "convergencectrl"(token %heart)
define void @counted(i32 %count) convergent {
start:
  %entry = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %i, %count
  br i1 %is_done, label %done, label %loop
done:
  call void @together() [ "convergencectrl"(token %heart) ]
  ret void
}

define void @never_entered() convergent {
  %entry = call token @llvm.experimental.convergence.entry()
  br i1 false, label %before, label %end
before:
  br label %loop
loop:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
  br i1 poison, label %loop, label %done
done:
  call void @together() [ "convergencectrl"(token %heart) ]
  br label %end
end:
  ret void
}
