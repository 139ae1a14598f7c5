; RUN: hone opt -S -verify-each --validate -passes=simplify %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=simplify %s

declare void @use(i8)

; CHECK-LABEL: @iterator(
; CHECK:         phi i8 [ 0, %entry ], [ %step, %body ]
; CHECK-NOT:     select
; CHECK:         call void @use(i8 %i)
; CHECK:         }
define void @iterator(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, %n
  %step = add nuw i8 %i, 1
  %next = select i1 %more, i8 %step, i8 %i
  %item = select i1 %more, i8 %i, i8 77
  br i1 %more, label %body, label %done
body:
  call void @use(i8 %item)
  br label %head
done:
  ret void
}

; CHECK-LABEL: @on_the_edge(
; CHECK:         phi i8 [ %b, %entry ], [ 1, %taken ]
define i8 @on_the_edge(i1 %c, i8 %a, i8 %b) {
entry:
  %choice = select i1 %c, i8 %a, i8 %b
  %flag = zext i1 %c to i8
  br i1 %c, label %taken, label %join
taken:
  call void @use(i8 0)
  br label %join
join:
  %r = phi i8 [ %choice, %entry ], [ %flag, %taken ]
  ret i8 %r
}

; Both edges lead to these uses.
; CHECK-LABEL: @before_and_after(
; CHECK:         call void @use(i8 %choice)
; CHECK:         ret i8 %choice
define i8 @before_and_after(i1 %c, i8 %a, i8 %b) {
entry:
  %choice = select i1 %c, i8 %a, i8 %b
  call void @use(i8 %choice)
  br i1 %c, label %taken, label %join
taken:
  call void @use(i8 0)
  br label %join
join:
  ret i8 %choice
}
