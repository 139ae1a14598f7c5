; What a JIT for JavaScript emits, once it knows that `bytes` is a Uint8Array:
;
;     function checksum(bytes) {
;         let a = 1, b = 0;
;         for (let i = 0; i < bytes.length; i++) {
;             a = (a + bytes[i]) % 65521;
;             b = (b + a) % 65521;
;         }
;         return b * 65536 + a;
;     }
target triple = "x86_64-unknown-linux-gnu"

@bytes = global [65536 x i8] zeroinitializer
@format = private constant [6 x i8] c"%.0f\0A\00"

declare i32 @printf(ptr, ...)

define double @checksum(ptr %bytes, i32 %count) noinline {
entry:
  %length = sitofp i32 %count to double
  br label %test
test:
  %i = phi double [ 0.0, %entry ], [ %i.next, %body ]
  %a = phi double [ 1.0, %entry ], [ %a.next, %body ]
  %b = phi double [ 0.0, %entry ], [ %b.next, %body ]
  %more = fcmp olt double %i, %length
  br i1 %more, label %body, label %done
body:
  %index = fptosi double %i to i64
  %address = getelementptr inbounds i8, ptr %bytes, i64 %index
  %byte = load i8, ptr %address
  %number = uitofp i8 %byte to double
  %a.sum = fadd double %a, %number
  %a.next = frem double %a.sum, 65521.0
  %b.sum = fadd double %b, %a.next
  %b.next = frem double %b.sum, 65521.0
  %i.next = fadd double %i, 1.0
  br label %test
done:
  %high = fmul double %b, 65536.0
  %result = fadd double %high, %a
  ret double %result
}

; Each round changes a byte by the last checksum, so that none can be skipped.
define i32 @main() {
entry:
  br label %round
round:
  %n = phi i32 [ 0, %entry ], [ %n.next, %round ]
  %sum = call double @checksum(ptr @bytes, i32 65536)
  %whole = fptoui double %sum to i32
  %high = lshr i32 %whole, 16
  %byte = trunc i32 %high to i8
  %address = getelementptr inbounds i8, ptr @bytes, i32 %n
  store i8 %byte, ptr %address
  %n.next = add i32 %n, 1
  %again = icmp ult i32 %n.next, 400
  br i1 %again, label %round, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, double %sum)
  ret i32 0
}
