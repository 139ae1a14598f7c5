; RUN: hone opt -disable-output -print-after-all %s 2>&1 \
; RUN:   -passes='cgscc(inline,function(sroa<preserve-cfg>,require<domtree>,loop(licm))),repeat<2>(dce),globaldce' \
; RUN:   | FileCheck %s --check-prefix=ORDER --implicit-check-not='IR Dump'
; ORDER: IR Dump After inline on f
; ORDER: IR Dump After sroa on f
; ORDER: IR Dump After licm on f
; ORDER-COUNT-2: IR Dump After dce on f
; ORDER: IR Dump After globaldce on [module]

; RUN: hone opt -disable-output -print-changed -passes=dce,sroa,dce %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=CHANGED --implicit-check-not='IR Dump'
; CHANGED: IR Dump After sroa on f
; CHANGED: ret i32 %x

; RUN: hone opt -S -opt-bisect-limit=1 -passes=dce,sroa %s 2>&1 | FileCheck %s --check-prefix=BISECT
; BISECT: BISECT: running pass (1) dce on f
; BISECT: BISECT: NOT running pass (2) sroa on f
; BISECT: alloca

; RUN: hone opt -disable-output -time-passes -passes=sroa %s 2>&1 | FileCheck %s --check-prefix=TIME
; TIME: ms {{.*}} sroa
; TIME: total

; RUN: not hone opt -disable-output -passes=sora %s 2>&1 | FileCheck %s --check-prefix=PASS
; PASS: unknown pass 'sora'; did you mean 'sroa'?
; RUN: not hone opt -disable-output -passes='sroa<preserve>' %s 2>&1 | FileCheck %s --check-prefix=PARAMETER
; PARAMETER: unknown sroa parameter 'preserve'; did you mean 'preserve-cfg'?
; RUN: not hone opt -disable-output -passes='function(globaldce)' %s 2>&1 | FileCheck %s --check-prefix=NESTING
; NESTING: pass 'globaldce' cannot run inside function(...)
; RUN: not hone opt -disable-output -passes='function(sroa' %s 2>&1 | FileCheck %s --check-prefix=OPEN
; OPEN: lacks a ')'

define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  ret i32 %y
}
