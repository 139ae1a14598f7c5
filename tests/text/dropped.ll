; Orders of uses and summary entries are checked, and then dropped as opt drops them.
; RUN: hone opt -S %s | FileCheck %s --implicit-check-not=uselistorder --implicit-check-not=^

@g = global i32 0

; CHECK: define i32 @f(
define i32 @f(i32 %x, i1 %c) {
  store i32 %x, ptr @g
  store i32 %x, ptr @g
  br i1 %c, label %done, label %done
done:
  ret i32 %x

  uselistorder i32 %x, { 2, 0, 1 }
  uselistorder label %done, { 1, 0 }
}

uselistorder ptr @g, { 1, 0 }
uselistorder_bb @f, %done, { 1, 0 }

^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "f", summaries: (function: (module: ^0, flags: (linkage: external), insts: 4)))
^2 = flags: 8
^3 = blockcount: 2
