; RUN: hone opt -S --validate -verify-dom-info -verify-loop-lcssa -passes=loop-rotate %s | FileCheck %s

declare void @use(i32)
declare i1 @together() convergent

; CHECK-LABEL: @guarded(
; CHECK:         [[GUARD:%.+]] = icmp slt i32 0, %n
; CHECK-NEXT:    br i1 [[GUARD]], label %body.lr.ph, label %exit
; CHECK:       body:
; CHECK-NEXT:    [[I:%.+]] = phi i32 [ 0, %body.lr.ph ], [ %next, %body ]
; CHECK-NEXT:    #dbg_value(i32 [[I]],
; CHECK-NEXT:    call void @use(i32 [[I]])
; CHECK:         icmp slt i32 %next, %n
; CHECK-NEXT:    br i1 {{.*}}, label %body, {{.*}} !llvm.loop
define i32 @guarded(i32 %n) !dbg !5 {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
    #dbg_value(i32 %i, !6, !DIExpression(), !7)
  %test = icmp slt i32 %i, %n
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %header, !llvm.loop !0
exit:
  ret i32 %i
}

; The first test is known, so there is no guard. The two phis exchange their values.
; CHECK-LABEL: @known_entry(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    br label %body
define i32 @known_entry(i32 %x, i32 %y) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %a = phi i32 [ %x, %entry ], [ %b, %body ]
  %b = phi i32 [ %y, %entry ], [ %a, %body ]
  %test = icmp ult i32 %i, 3
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 %a)
  %next = add i32 %i, 1
  br label %header
exit:
  ret i32 %a
}

; A latch that only counts moves up, and nothing is copied.
; CHECK-LABEL: @counting_latch(
; CHECK:         %next = getelementptr i8, ptr %p, i64 1
; CHECK-NEXT:    br i1 %done, label %exit, label %header
define ptr @counting_latch(ptr %start) {
entry:
  br label %header
header:
  %p = phi ptr [ %start, %entry ], [ %next, %latch ]
  %byte = load i8, ptr %p
  %done = icmp eq i8 %byte, 0
  br i1 %done, label %exit, label %latch
latch:
  %next = getelementptr i8, ptr %p, i64 1
  br label %header
exit:
  ret ptr %p
}

; A convergent call may not be copied.
; CHECK-LABEL: @convergent_header(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    br label %header
define void @convergent_header() convergent {
entry:
  br label %header
header:
  %test = call i1 @together()
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 0)
  br label %header
exit:
  ret void
}

!llvm.dbg.cu = !{!3}
!llvm.module.flags = !{!2}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "a.c", directory: "/")
!5 = distinct !DISubprogram(name: "guarded", file: !4, unit: !3, spFlags: DISPFlagDefinition)
!6 = !DILocalVariable(name: "i", scope: !5)
!7 = !DILocation(line: 1, scope: !5)
