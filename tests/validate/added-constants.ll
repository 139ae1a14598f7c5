; RUN: hone opt --validate -S -passes='simplifycfg<switch-to-lookup>' %s 2>&1 | FileCheck %s
; The pass adds two tables of one size, which have the same name until it ends. They must not be taken for one.

; CHECK: checked 1 of 1 changed functions
; CHECK-COUNT-2: = private unnamed_addr constant [5 x i32]
target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

define i32 @two_tables(i32 %x) {
entry:
  switch i32 %x, label %done [ i32 0, label %a
                               i32 3, label %b
                               i32 4, label %c ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %first = phi i32 [ 900001, %entry ], [ 17, %a ], [ -5, %b ], [ 300, %c ]
  %second = phi i32 [ -700003, %entry ], [ 2, %a ], [ 4100, %b ], [ 9, %c ]
  %r = sub i32 %first, %second
  ret i32 %r
}
