; RUN: %python %S/Inputs/break_rules.py %s

declare i32 @may_throw()
declare i32 @personality(...)

@label = global ptr blockaddress(@diamond, %left)
; BREAK %left => %entry ==> address of the entry block

define i32 @diamond(i1 %which, i32 %x) {
entry:
  %first = add i32 %x, 1
  ; BREAK %x => %first ==> does not dominate
  ; BREAK %x => %second ==> does not dominate
  %second = add i32 %first, 1
  br i1 %which, label %left, label %right
left:
  %only_left = mul i32 %second, 2
  br label %join
  ; BREAK %join => %entry ==> branch to the entry
right:
  switch i32 %x, label %join [ i32 1, label %join  i32 2, label %left ]
  ; BREAK i32 2 => i32 1 ==> same case twice
  ; BREAK i32 2 => i8 2 ==> case
join:
  %merged = phi i32 [ %only_left, %left ], [ 7, %right ], [ 7, %right ]
  ; BREAK [ 7, %right ], => ==> one entry for each edge
  ; BREAK [ 7, %right ] => [ 8, %right ] ==> different values
  ; BREAK [ 7, %right ] => [ %only_left, %left ] ==> do not match the edges
  ; BREAK [ 7, %right ] => [ 7, %entry ] ==> do not match the edges
  ; BREAK [ 7, %right ], [ 7, => [ %only_left, %right ], [ %only_left, ==> does not dominate
  ; BREAK %merged => %early = add i32 1, 2 \n %merged ==> phis must come first
  ret i32 %merged
  ; BREAK %merged => %only_left ==> does not dominate
  ; BREAK i32 %merged => void ==> result type
; Nothing is asked of the order of unreachable code.
dead:
  %circular = add i32 %circular, %only_left
  br label %dead
}

; An invoke's result exists only along its normal edge.
define i32 @invoke_result(i1 %which) personality ptr @personality {
entry:
  br i1 %which, label %call, label %shared
call:
  %result = invoke i32 @may_throw() to label %shared unwind label %pad
shared:
  %merged = phi i32 [ %result, %call ], [ 0, %entry ]
  ret i32 %merged
  ; BREAK %merged => %result ==> does not dominate
pad:
  %unset = phi i32 [ 0, %call ]
  ; BREAK [ 0 => [ %result ==> does not dominate
  %exception = landingpad ptr cleanup
  ret i32 1
  ; BREAK 1 => %result ==> does not dominate
}
