; Calls that C cannot spell behave as they should. Each check that fails ends the program with its own status.
; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t && %t

%pair = type { i64, i64, i64 }
%wide = type { i8, i64, double, <4 x i32>, i16, i64, i64, float }

declare void @exit(i32)

define void @require(i1 %holds, i32 %status) {
  br i1 %holds, label %done, label %wrong
wrong:
  call void @exit(i32 %status)
  unreachable
done:
  ret void
}

; Ten million frames would overflow the stack. The last two arguments are on it, and change places.
define i64 @swap(i64 %n, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %x, i64 %y) {
  %is.last = icmp eq i64 %n, 0
  br i1 %is.last, label %done, label %again
again:
  %less = sub i64 %n, 1
  %result = musttail call i64 @swap(i64 %less, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %y, i64 %x)
  ret i64 %result
done:
  %difference = sub i64 %x, %y
  ret i64 %difference
}

define tailcc i64 @count(i64 %n, i64 %total) {
  %is.last = icmp eq i64 %n, 0
  br i1 %is.last, label %done, label %again
again:
  %less = sub i64 %n, 1
  %more = add i64 %total, 2
  %result = tail call tailcc i64 @count(i64 %less, i64 %more)
  ret i64 %result
done:
  ret i64 %total
}

define i64 @first_of(ptr byval(%pair) %a, ptr byval(%pair) %b) {
  %x = load i64, ptr %a
  %y = load i64, ptr %b
  %difference = sub i64 %x, %y
  ret i64 %difference
}

define i64 @exchange(ptr byval(%pair) %a, ptr byval(%pair) %b) {
  %result = musttail call i64 @first_of(ptr byval(%pair) %b, ptr byval(%pair) %a)
  ret i64 %result
}

; Adds `count` pairs of an integer and a double, from a copy of the list.
define double @sum(i32 %count, ...) {
entry:
  %original = alloca [24 x i8], align 8
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start(ptr %original)
  call void @llvm.va_copy(ptr %list, ptr %original)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi double [ 0.0, %entry ], [ %both, %loop ]
  %whole = va_arg ptr %list, i32
  %real = va_arg ptr %list, double
  %converted = sitofp i32 %whole to double
  %one = fadd double %total, %converted
  %both = fadd double %one, %real
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  call void @llvm.va_end(ptr %list)
  ret double %both
}

; The call before the jump destroys the registers that have to be passed on.
define double @thunk(i32 %count, ...) "thunk" {
  %ignored = call double (i32, ...) @sum(i32 1, i32 0, double 0.0)
  %more = add i32 %count, 1
  %result = musttail call double (i32, ...) @sum(i32 %more, ...)
  ret double %result
}

define %wide @too_wide(i64 %n) {
  %with = insertvalue %wide { i8 1, i64 2, double 3.0, <4 x i32> splat (i32 4), i16 5, i64 6, i64 0, float 8.0 }, i64 %n, 6
  ret %wide %with
}

define %wide @passes_on(i64 %n) {
  %result = musttail call %wide @too_wide(i64 %n)
  ret %wide %result
}

define { x86_fp80, x86_fp80 } @complex(x86_fp80 %real, x86_fp80 %imaginary) {
  %half = insertvalue { x86_fp80, x86_fp80 } poison, x86_fp80 %real, 0
  %whole = insertvalue { x86_fp80, x86_fp80 } %half, x86_fp80 %imaginary, 1
  ret { x86_fp80, x86_fp80 } %whole
}

define i32 @whole_register(i32 %n) {
  ret i32 %n
}

define i64 @nested(i64 %n, ptr nest %chain) {
  %outer = load i64, ptr %chain
  %sum = add i64 %n, %outer
  ret i64 %sum
}

declare i32 @__gcc_personality_v0(...)

define i32 @main() personality ptr @__gcc_personality_v0 {
entry:
  %a = alloca %pair
  %b = alloca %pair
  %swapped = call i64 @swap(i64 10000001, i64 0, i64 0, i64 0, i64 0, i64 0, i64 3, i64 10)
  %is.1 = icmp eq i64 %swapped, 7
  call void @require(i1 %is.1, i32 1)

  %counted = call tailcc i64 @count(i64 10000000, i64 0)
  %is.2 = icmp eq i64 %counted, 20000000
  call void @require(i1 %is.2, i32 2)

  store i64 1, ptr %a
  store i64 5, ptr %b
  %exchanged = call i64 @exchange(ptr byval(%pair) %a, ptr byval(%pair) %b)
  %is.3 = icmp eq i64 %exchanged, 4
  call void @require(i1 %is.3, i32 3)

  %total = call double (i32, ...) @thunk(i32 9, i32 1, double 0.5, i32 2, double 0.5, i32 3, double 0.5, i32 4, double 0.5,
      i32 5, double 0.5, i32 6, double 0.5, i32 7, double 0.5, i32 8, double 0.5, i32 9, double 0.5, i32 10, double 1.5)
  %is.4 = fcmp oeq double %total, 61.0
  call void @require(i1 %is.4, i32 4)

  %narrow = trunc i64 %counted to i17
  %extended = call i32 @whole_register(i17 signext %narrow)
  %is.5 = icmp eq i32 %extended, -54016
  call void @require(i1 %is.5, i32 5)

  %chained = call i64 @nested(i64 2, ptr nest %b)
  %is.6 = icmp eq i64 %chained, 7
  call void @require(i1 %is.6, i32 6)

  %many = invoke %wide @passes_on(i64 7) to label %returned unwind label %pad
returned:
  %seven = extractvalue %wide %many, 6
  %eight = extractvalue %wide %many, 7
  %is.7 = icmp eq i64 %seven, 7
  %is.8 = fcmp oeq float %eight, 8.0
  call void @require(i1 %is.7, i32 7)
  call void @require(i1 %is.8, i32 8)
  br label %loop

; A result that is not used must leave the x87 stack too, which holds only eight.
loop:
  %i = phi i32 [ 0, %returned ], [ %next, %latch ]
  %number = invoke { x86_fp80, x86_fp80 } @complex(x86_fp80 0xK3FFF8000000000000000, x86_fp80 0xK40008000000000000000)
      to label %latch unwind label %pad
latch:
  %imaginary = extractvalue { x86_fp80, x86_fp80 } %number, 1
  %is.9 = fcmp oeq x86_fp80 %imaginary, 0xK40008000000000000000
  call void @require(i1 %is.9, i32 9)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
