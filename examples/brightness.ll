; Made from brightness.c by clang 22 with: -O2 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers
;   -fno-strict-aliasing -fno-ident -fno-discard-value-names -S -emit-llvm
source_filename = "brightness.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Color = type { i32, i32, i32 }

@.str = private unnamed_addr constant [29 x i8] c"#%06x has the brightness %u\0A\00", align 1

; Function Attrs: nounwind uwtable
define dso_local i32 @brightness(i32 noundef %pixel) #0 {
entry:
  %retval = alloca i32, align 4
  %pixel.addr = alloca i32, align 4
  %color = alloca %struct.Color, align 4
  %level = alloca i32, align 4
  store i32 %pixel, ptr %pixel.addr, align 4
  %red = getelementptr inbounds nuw %struct.Color, ptr %color, i32 0, i32 0
  %0 = load i32, ptr %pixel.addr, align 4
  %call = call i32 @channel(i32 noundef %0, i32 noundef 2)
  store i32 %call, ptr %red, align 4
  %green = getelementptr inbounds nuw %struct.Color, ptr %color, i32 0, i32 1
  %1 = load i32, ptr %pixel.addr, align 4
  %call1 = call i32 @channel(i32 noundef %1, i32 noundef 1)
  store i32 %call1, ptr %green, align 4
  %blue = getelementptr inbounds nuw %struct.Color, ptr %color, i32 0, i32 2
  %2 = load i32, ptr %pixel.addr, align 4
  %call2 = call i32 @channel(i32 noundef %2, i32 noundef 0)
  store i32 %call2, ptr %blue, align 4
  %call3 = call i32 @luma(ptr noundef %color)
  store i32 %call3, ptr %level, align 4
  %3 = load i32, ptr %level, align 4
  %cmp = icmp ugt i32 %3, 255
  br i1 %cmp, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  store i32 255, ptr %retval, align 4
  br label %return

if.end:                                           ; preds = %entry
  %4 = load i32, ptr %level, align 4
  store i32 %4, ptr %retval, align 4
  br label %return

return:                                           ; preds = %if.end, %if.then
  %5 = load i32, ptr %retval, align 4
  ret i32 %5
}

; Function Attrs: nounwind uwtable
define internal i32 @channel(i32 noundef %pixel, i32 noundef %index) #0 {
entry:
  %pixel.addr = alloca i32, align 4
  %index.addr = alloca i32, align 4
  store i32 %pixel, ptr %pixel.addr, align 4
  store i32 %index, ptr %index.addr, align 4
  %0 = load i32, ptr %pixel.addr, align 4
  %1 = load i32, ptr %index.addr, align 4
  %mul = mul i32 8, %1
  %shr = lshr i32 %0, %mul
  %rem = urem i32 %shr, 256
  ret i32 %rem
}

; Function Attrs: nounwind uwtable
define internal i32 @luma(ptr noundef %color) #0 {
entry:
  %color.addr = alloca ptr, align 8
  store ptr %color, ptr %color.addr, align 8
  %0 = load ptr, ptr %color.addr, align 8
  %red = getelementptr inbounds nuw %struct.Color, ptr %0, i32 0, i32 0
  %1 = load i32, ptr %red, align 4
  %mul = mul i32 77, %1
  %2 = load ptr, ptr %color.addr, align 8
  %green = getelementptr inbounds nuw %struct.Color, ptr %2, i32 0, i32 1
  %3 = load i32, ptr %green, align 4
  %mul1 = mul i32 150, %3
  %add = add i32 %mul, %mul1
  %4 = load ptr, ptr %color.addr, align 8
  %blue = getelementptr inbounds nuw %struct.Color, ptr %4, i32 0, i32 2
  %5 = load i32, ptr %blue, align 4
  %mul2 = mul i32 29, %5
  %add3 = add i32 %add, %mul2
  %div = udiv i32 %add3, 256
  ret i32 %div
}

; Function Attrs: nounwind uwtable
define dso_local i32 @main() #0 {
entry:
  %retval = alloca i32, align 4
  %pixel = alloca i32, align 4
  store i32 0, ptr %retval, align 4
  store i32 16711680, ptr %pixel, align 4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %pixel, align 4
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %for.body, label %for.end

for.body:                                         ; preds = %for.cond
  %1 = load i32, ptr %pixel, align 4
  %2 = load i32, ptr %pixel, align 4
  %call = call i32 @brightness(i32 noundef %2)
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %1, i32 noundef %call)
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %3 = load i32, ptr %pixel, align 4
  %shr = lshr i32 %3, 8
  store i32 %shr, ptr %pixel, align 4
  br label %for.cond, !llvm.loop !4

for.end:                                          ; preds = %for.cond
  %4 = load i32, ptr %retval, align 4
  ret i32 %4
}

declare i32 @printf(ptr noundef, ...) #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
