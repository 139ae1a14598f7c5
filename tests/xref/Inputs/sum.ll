%pair = type { i32, i32 }
@table = global [4 x i32] zeroinitializer

declare void @log(i32)

; Post-Dominator: %i and @log are only mentioned here.
define i32 @sum(i32 %n, %pair %both) {
entry:
  %pair = extractvalue %pair %both, 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %retval.ph2 = phi i32 [ %pair, %entry ], [ %total, %loop ]
  %scaled = mul nsw i32 %i, 3
  %total = add i32 %retval.ph2, %scaled
  %i.next = add i32 %i, 1
  %more = icmp sgt i32 %n, %i.next
  br i1 %more, label %loop, label %"the end"
"the end":
  call void @log(i32 %total)
  ret i32 %total
}

define i32 @main(i32 %i) {
  %5 = tail call i32 @sum(i32 %i, %pair zeroinitializer)
  %9 = mul i32 %5, %5
  store i32 %9, ptr
      getelementptr (i8, ptr @table, i64 4)
  call void @log(i32 %9)
  ret i32 0
}
