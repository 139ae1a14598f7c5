; The names of private globals mean nothing, so they must not stand for anything else.
; RUN: hone llc -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -lm -o %t && %t
; RUN: hone llc -relocation-model=pic %s -o %t.s && gcc %t.s -lm -o %t && %t

; With the prefix of private symbols, these are spelled like the back end's own labels.
@BB0_1 = private global double 7.0
@hone2 = private global double 0.0
@hone3 = private global double 0.0
@hone4 = private global double 0.0
@hone5 = private global double 0.0

; frem calls the library's function of this name.
@fmod = private constant [5 x i8] c"fmod\00"

define i32 @main() {
  call void asm sideeffect "nop", ""()
  %seven = load volatile double, ptr @BB0_1
  %result = frem double %seven, 4.0
  %is_wrong = fcmp une double %result, 3.0
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
