; RUN: hone opt -S --validate -passes=infer-repr %s | FileCheck %s
; RUN: hone opt -disable-output --validate -work-limit=2 -passes=infer-repr %s

; The counter is bounded by its test, and the hash by its remainder.
; CHECK-LABEL: @hash(
; CHECK-DAG:     phi i32
; CHECK-DAG:     phi i64
; CHECK-NOT:     double
; CHECK:         urem i64
; CHECK:       done:
; CHECK-NEXT:    sitofp i64
define double @hash(i8 noundef %count, i16 noundef %salt) {
entry:
  %n = sitofp i8 %count to double
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %body ]
  %h = phi double [ 7.0, %entry ], [ %mixed, %body ]
  %more = fcmp olt double %i, %n
  br i1 %more, label %body, label %done
body:
  %index = fptosi double %i to i16
  %bits = xor i16 %index, %salt
  %item = uitofp i16 %bits to double
  %scaled = fmul double %h, 65599.0
  %sum = fadd double %scaled, %item
  %mixed = frem double %sum, 1000003.0
  %next = fadd double %i, 1.0
  br label %loop
done:
  ret double %h
}

; It needs all 32 bits, and no sign.
; CHECK-LABEL: @unsigned(
; CHECK:         phi i32
; CHECK:         icmp ugt i32
; CHECK:         uitofp i32
define double @unsigned(i32 noundef %start) {
entry:
  %first = uitofp i32 %start to double
  br label %loop
loop:
  %x = phi double [ %first, %entry ], [ %less, %body ]
  %more = fcmp ogt double %x, 1.0e9
  br i1 %more, label %body, label %done
body:
  %less = fsub double %x, 1.0e9
  br label %loop
done:
  ret double %x
}

; Nothing keeps this one below 2^53, where adding 1 stops counting.
; CHECK-LABEL: @unbounded(
; CHECK:         phi double
define double @unbounded(double %n) {
entry:
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %loop ]
  %next = fadd double %i, 1.0
  %more = fcmp olt double %next, %n
  br i1 %more, label %loop, label %done
done:
  ret double %i
}

; The remainder of -6 by 3 is -0, which the caller can see.
; CHECK-LABEL: @negative_zero(
; CHECK:         frem double
define double @negative_zero(i8 noundef %start) {
entry:
  %first = sitofp i8 %start to double
  br label %loop
loop:
  %x = phi double [ %first, %entry ], [ %rest, %loop ]
  %rest = frem double %x, 3.0
  %more = fcmp one double %rest, %x
  br i1 %more, label %loop, label %done
done:
  ret double %rest
}

; An integer cannot tell.
; CHECK-LABEL: @sign_of_zero_unseen(
; CHECK:         srem i32
define i32 @sign_of_zero_unseen(i8 noundef %start) {
entry:
  %first = sitofp i8 %start to double
  br label %loop
loop:
  %x = phi double [ %first, %entry ], [ %rest, %loop ]
  %rest = frem double %x, 3.0
  %more = fcmp one double %rest, %x
  br i1 %more, label %loop, label %done
done:
  %result = fptosi double %rest to i32
  ret i32 %result
}

; Converting on every trip costs more than the addition saves.
; CHECK-LABEL: @not_worth_it(
; CHECK:         phi double
define void @not_worth_it(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %loop ]
  store volatile double %i, ptr %p
  %next = fadd double %i, 1.0
  %more = fcmp olt double %next, 10.0
  br i1 %more, label %loop, label %done
done:
  ret void
}
