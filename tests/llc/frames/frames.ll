; Shared slots, shrink-wrapping and tail calls.
; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s

target triple = "x86_64-pc-linux-gnu"

declare void @use(ptr)
declare i32 @get(i32)
declare zeroext i1 @test()
declare i1 @unextended()
declare void @seven(i64, i64, i64, i64, i64, i64, i64)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: one_after_another:
; CHECK:         subq $1000, %rsp
define void @one_after_another() nounwind {
  %a = alloca [1000 x i8]
  %b = alloca [900 x i8]
  call void @llvm.lifetime.start(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.start(ptr %b)
  call void @use(ptr %b)
  call void @llvm.lifetime.end(ptr %b)
  ret void
}

; CHECK-LABEL: overlapping:
; CHECK:         subq $19{{..}}, %rsp
define void @overlapping() nounwind {
  %a = alloca [1000 x i8]
  %b = alloca [900 x i8]
  call void @llvm.lifetime.start(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.start(ptr %b)
  call void @use(ptr %b)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.end(ptr %b)
  ret void
}

; A longjmp can bring back a lifetime that has ended.
; CHECK-LABEL: returns_again:
; CHECK:         subq $19{{..}}, %rsp
define void @returns_again() nounwind {
  %a = alloca [1000 x i8]
  %b = alloca [900 x i8]
  call void @llvm.lifetime.start(ptr %a)
  call i32 @setjmp(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.start(ptr %b)
  call void @use(ptr %b)
  ret void
}

; CHECK-LABEL: quick_path:
; CHECK-NOT:     push
; CHECK:         {{j[a-z]+}} .L
; CHECK:         push
define i32 @quick_path(i32 %n) nounwind {
entry:
  %is.small = icmp slt i32 %n, 2
  br i1 %is.small, label %done, label %slow
slow:
  %got = call i32 @get(i32 %n)
  %sum = add i32 %got, %n
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %sum, %slow ]
  ret i32 %result
}

; The last block may read the variable, so the frame must last until then.
; CHECK-LABEL: pointer_escapes:
; CHECK-NOT:     {{j[a-z]+}} .L
; CHECK:         subq {{.*}}, %rsp
define i32 @pointer_escapes(ptr %given, i1 %c) nounwind {
entry:
  %own = alloca [200 x i8]
  br i1 %c, label %done, label %fill
fill:
  call void @use(ptr %own)
  br label %done
done:
  %source = phi ptr [ %given, %entry ], [ %own, %fill ]
  %result = load i32, ptr %source
  ret i32 %result
}

; CHECK-LABEL: shared_return:
; CHECK-NOT:     call
; CHECK:         {{j[a-z]+}} get
define i32 @shared_return(i32 %n, i1 %c) nounwind {
entry:
  br i1 %c, label %ask, label %done
ask:
  %got = tail call i32 @get(i32 %n)
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %got, %ask ]
  ret i32 %result
}

; CHECK-LABEL: extended_alike:
; CHECK:         jmp test
define zeroext i1 @extended_alike() nounwind {
  %result = tail call zeroext i1 @test()
  ret i1 %result
}

; The callee leaves the upper bits as they fall.
; CHECK-LABEL: must_extend:
; CHECK:         call{{.*}} unextended
define zeroext i1 @must_extend() nounwind {
  %result = tail call i1 @unextended()
  ret i1 %result
}

; The caller's caller has made no room for a seventh argument.
; CHECK-LABEL: needs_stack:
; CHECK:         call{{.*}} seven
define void @needs_stack() nounwind {
  tail call void @seven(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7)
  ret void
}

declare void @extended(i1 zeroext, i8 signext, i8)

; The other side relies on the upper bits, whatever the value is.
; CHECK-LABEL: extends_undefined:
; CHECK-DAG:     xorl %edi, %edi
; CHECK-DAG:     {{xorl %esi|movl %edi|movq %rdi}}, %{{.}}si
; CHECK-NOT:     dx
; CHECK:         call{{.*}} extended
; CHECK:         xorl %eax, %eax
define zeroext i1 @extends_undefined() nounwind {
  call void @extended(i1 zeroext undef, i8 signext poison, i8 undef)
  ret i1 undef
}

declare preserve_allcc void @keeps_all()
declare i32 @__gxx_personality_v0(...)

; The callee keeps xmm0 if it returns, but the unwinder does not.
; CHECK-LABEL: saves_for_pad:
; CHECK:         movsd %xmm0,
; CHECK:         call{{.*}} keeps_all
define double @saves_for_pad(double %x) personality ptr @__gxx_personality_v0 {
  invoke preserve_allcc void @keeps_all() to label %done unwind label %pad
done:
  ret double 0.0
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret double %x
}

; A branch for the select would take the alloca out of the entry block.
; CHECK-LABEL: late_alloca:
; CHECK-NOT:     %rbp
; CHECK:         ret
define i32 @late_alloca(i1 %c, i32 %x, i32 %y) nounwind {
  %chosen = select i1 %c, i32 %x, i32 %y, !prof !{!"branch_weights", i32 1, i32 100000}
  %variable = alloca i32
  call void @use(ptr %variable)
  ret i32 %chosen
}

; One trap is reached with a frame and one without, and no unwinding rule fits both.
; CHECK-LABEL: traps_twice:
; CHECK-COUNT-2: ud2
define void @traps_twice(i1 %bad, i1 %slow, ptr %p) uwtable {
  br i1 %bad, label %early, label %next
early:
  call void @llvm.trap()
  unreachable
next:
  br i1 %slow, label %work, label %done
work:
  %failed = call zeroext i1 @test()
  br i1 %failed, label %late, label %worked
late:
  call void @llvm.trap()
  unreachable
worked:
  ret void
done:
  ret void
}
