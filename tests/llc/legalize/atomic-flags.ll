; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && gcc %t.o -o %t && %t | FileCheck %s
; RUN: hone compile -O2 -verify-machineinstrs %s -o %t.o && gcc %t.o -o %t && %t | FileCheck %s
; RUN: hone llc %s -o - | FileCheck %s --check-prefix=CODE

; The carry flag is no comparison of the result with zero.
; RUN: sed 's/i32 [4])/i32 2)/' %s | not hone llc -o /dev/null 2>&1 | FileCheck %s --check-prefix=CARRY
; CARRY: cannot compile the intrinsic llvm.x86.atomic.sub.cc.i64

@cell = global i64 2
@format = constant [8 x i8] c"%d %lx\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i8 %flag) {
  %wide = zext i8 %flag to i32
  %now = load i64, ptr @cell
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide, i64 %now)
  ret void
}

; The conditions are: 4, zero; 5, not zero; 8, negative; 9, not negative.
; CODE-LABEL: main:
; CODE:         lock
define i32 @main() {
  ; CHECK: 0 1{{$}}
  %flag0 = call i8 @llvm.x86.atomic.sub.cc.i64(ptr @cell, i64 1, i32 4)
  call void @show(i8 %flag0)
  ; CHECK-NEXT: 1 0{{$}}
  %flag1 = call i8 @llvm.x86.atomic.sub.cc.i64(ptr @cell, i64 1, i32 4)
  call void @show(i8 %flag1)
  ; CHECK-NEXT: 1 80{{$}}
  %flag2 = call i8 @llvm.x86.atomic.add.cc.i8(ptr @cell, i8 -128, i32 8)
  call void @show(i8 %flag2)
  ; CHECK-NEXT: 1 81{{$}}
  %flag3 = call i8 @llvm.x86.atomic.or.cc.i16(ptr @cell, i16 129, i32 9)
  call void @show(i8 %flag3)
  ; CHECK-NEXT: 0 ffffff7e{{$}}
  %flag4 = call i8 @llvm.x86.atomic.xor.cc.i32(ptr @cell, i32 -1, i32 9)
  call void @show(i8 %flag4)
  ; CHECK-NEXT: 1 2{{$}}
  %flag5 = call i8 @llvm.x86.atomic.and.cc.i32(ptr @cell, i32 3, i32 5)
  call void @show(i8 %flag5)
  ; CHECK-NEXT: 0 0{{$}}
  %flag6 = call i8 @llvm.x86.atomic.and.cc.i32(ptr @cell, i32 1, i32 5)
  call void @show(i8 %flag6)
  ret i32 0
}

declare i8 @llvm.x86.atomic.sub.cc.i64(ptr, i64, i32 immarg)
declare i8 @llvm.x86.atomic.add.cc.i8(ptr, i8, i32 immarg)
declare i8 @llvm.x86.atomic.or.cc.i16(ptr, i16, i32 immarg)
declare i8 @llvm.x86.atomic.xor.cc.i32(ptr, i32, i32 immarg)
declare i8 @llvm.x86.atomic.and.cc.i32(ptr, i32, i32 immarg)
