; Blocks that several indirect jumps reach, with other values from each, and that a plain jump reaches too.
; RUN: hone llc -O0 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t && %t
; RUN: hone llc -O2 -verify-machineinstrs -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t && %t

@program = constant [5 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %double), ptr blockaddress(@run, %double),
                               ptr blockaddress(@run, %add), ptr blockaddress(@run, %stop)]

define i32 @run() {
entry:
  br label %add
add:
  %a = phi i32 [ 1, %entry ], [ %sum, %add ], [ %twice, %double ], [ %twice, %double ]
  %a.place = phi ptr [ @program, %entry ], [ %a.next, %add ], [ %d.next, %double ], [ %d.next, %double ]
  %sum = add i32 %a, 3
  %a.target = load ptr, ptr %a.place
  %a.next = getelementptr ptr, ptr %a.place, i64 1
  indirectbr ptr %a.target, [label %add, label %double, label %stop]
double:
  %d = phi i32 [ %sum, %add ], [ %twice, %double ]
  %d.place = phi ptr [ %a.next, %add ], [ %d.next, %double ]
  %twice = mul i32 %d, 2
  %d.target = load ptr, ptr %d.place
  %d.next = getelementptr ptr, ptr %d.place, i64 1
  indirectbr ptr %d.target, [label %add, label %double, label %add, label %stop]
stop:
  %result = phi i32 [ %sum, %add ], [ %twice, %double ]
  ret i32 %result
}

define i32 @main() {
  %result = call i32 @run()
  %status = sub i32 %result, 31
  ret i32 %status
}
