; RUN: %python %S/Inputs/break_rules.py %s

declare i32 @callee(ptr)
declare void @variadic(...)
%hidden = type opaque
declare void @takes(ptr)
; BREAK ptr => %hidden ==> opaque struct
declare void @fails(ptr swifterror)

define void @plain(ptr %p, ptr %target) {
  call i32 @callee(ptr %p) [ "deopt"(i32 1), "kcfi"(i32 7) ]
  ; BREAK "kcfi" => "deopt" ==> only one deopt
  ; BREAK i32 7 => i64 7 ==> kcfi
  ; BREAK "kcfi"(i32 7) => "ptrauth"(i32 7, i64 0) ==> direct call
  ; BREAK "kcfi"(i32 7) => "funclet"(token none) ==> funclet
  ; BREAK %p) => %p) speculatable ==> speculatable
  ; BREAK call => call amdgpu_kernel ==> allows no calls
  call void (...) @variadic(ptr noundef %p)
  ; BREAK noundef => sret(i8) ==> variadic argument
  ; BREAK noundef => zeroext ==> does not fit
  call void %target()
  ; BREAK void => token ==> only an intrinsic
  %error = alloca swifterror ptr
  call void @fails(ptr swifterror %error)
  ; BREAK %error => %p ==> swifterror argument
  store ptr null, ptr %error
  ; BREAK null, ptr %error => %error, ptr %p ==> swifterror value
  ret void
}

define i32 @tail(ptr %p) {
; BREAK %p => %p, i32 %extra ==> caller's parameters
; BREAK ptr => ptr inreg ==> as its caller receives
; BREAK i32 => fastcc i32 ==> calling convention
  %result = musttail call i32 @callee(ptr %p)
  ret i32 %result
  ; BREAK %result => 0 ==> must be returned
  ; BREAK ret => fence seq_cst \n ret ==> followed by ret
}

define void @assembly(ptr %p) {
  call i32 asm "", "=r,=*m,0,~{memory}"(ptr elementtype(i32) %p, i32 1)
  ; BREAK elementtype(i32) => ==> elementtype
  ; BREAK =r,=*m,0 => =r,0,=*m ==> outputs must come first
  ; BREAK 0,~{memory} => ~{memory},0 ==> clobbers must come last
  ; BREAK ,0, => ,5, ==> tied
  ; BREAK ,0, => ,0,r, ==> each input
  ; BREAK call i32 => call { i32, i32 } ==> each output
  ; BREAK {memory} => {memory ==> closing brace
  ; BREAK ,0, => ,0,!i, ==> label constraint
  callbr void asm "", "!i"() to label %next [label %next]
  ; BREAK "!i" => "" ==> label constraint
  ; BREAK asm "", "!i" => %p ==> callbr must call
next:
  ret void
}
