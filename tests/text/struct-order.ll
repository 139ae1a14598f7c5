; Structs are defined in the order of their first use, even one that is deep in an initializer.
; RUN: hone opt -S %s | FileCheck %s --implicit-check-not=unused

; CHECK: %own = type
; CHECK-NEXT: %indexed = type
; CHECK-NEXT: %aliased = type
; CHECK-NEXT: %local = type
%unused = type { i8 }
%local = type { i16 }
%aliased = type { i32 }
%indexed = type { i64, i64 }
%own = type { ptr }

@first = global %own zeroinitializer
@second = global [1 x { ptr }] [{ ptr } { ptr getelementptr (%indexed, ptr @first, i64 0, i32 1) }]
@third = alias %aliased, ptr @first

define void @function() {
  %slot = alloca %local
  ret void
}
