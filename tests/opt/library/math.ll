; RUN: hone opt -S --validate -passes=instcombine %s | FileCheck %s
; RUN: hone opt -S -passes=early-cse %s | FileCheck %s --check-prefix=CSE
; CSE: ret double 8.0
target triple = "x86_64-unknown-linux-gnu"

declare double @exp2(double)
declare float @expf(float)
declare double @log(double)
declare double @sqrt(double)
declare double @floor(double)
declare double @pow(double, double)
declare i32 @ffs(i32)
declare i32 @isdigit(i32)

; CHECK-LABEL: @constant(
; CHECK-NEXT:    ret double 8.0
define double @constant() {
  %r = call double @exp2(double 3.0)
  ret double %r
}

; A pole, and an overflow of float though not of double: both set errno.
; CHECK-LABEL: @errors(
; CHECK-NEXT:    @log(
; CHECK-NEXT:    @expf(
define void @errors() {
  call double @log(double 0.0)
  call float @expf(float 100.0)
  ret void
}

; Only the last root can fail.
; CHECK-LABEL: @intrinsics(
; CHECK:         @llvm.sqrt.f64
; CHECK-NEXT:    @llvm.floor.f64
; CHECK:         @sqrt(
define double @intrinsics(i32 %n, double %y) {
  %x = uitofp i32 %n to double
  %a = call double @sqrt(double %x)
  %b = call double @floor(double %a)
  %c = fadd double %b, %y
  %d = call double @sqrt(double %c)
  ret double %d
}

; CHECK-LABEL: @powers(
; CHECK-NEXT:    @ldexp(double 1.0{{.*}}, i32 %n)
; CHECK-NEXT:    fmul double
define double @powers(i32 %n) {
  %x = sitofp i32 %n to double
  %a = call double @pow(double 2.0, double %x)
  %b = call double @pow(double %a, double 2.0)
  ret double %b
}

; sqrt would set errno for minus infinity, and two products would round twice.
; CHECK-LABEL: @powers_stay(
; CHECK-COUNT-2: @pow(
define double @powers_stay(double %x) {
  %a = call double @pow(double %x, double 0.5)
  %b = call double @pow(double %a, double 3.0)
  ret double %b
}

; CHECK-LABEL: @integers(
; CHECK-NEXT:    ret i32 6
define i32 @integers() {
  %a = call i32 @ffs(i32 48)
  %b = call i32 @isdigit(i32 55)
  %sum = add i32 %a, %b
  ret i32 %sum
}

; Twice the exponent may be minus infinity where the power is a plain zero.
; CHECK-LABEL: @scaled_exponent_may_overflow(
; CHECK:         call double @llvm.exp2.f64(
define double @scaled_exponent_may_overflow(double %x) {
  %power = call ninf double @llvm.pow.f64(double 4.0, double %x)
  ret double %power
}
