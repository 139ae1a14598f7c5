target triple = "x86_64-unknown-linux-gnu"

%all = type {i1, i24, i128, i65, half, x86_fp80, fp128, <3 x i32>, <11 x i1>, <3 x i7>, <2 x double>, <{i8, i32}>, [3 x i16],
             [2 x {i8, i32}], i64, <2 x i32>, {}, [100 x i8]}
@all = constant %all {i1 true, i24 -2, i128 -1234567890123456789012345, i65 -1, half 1.5, x86_fp80 0xK4000C90FDAA22168C235,
    fp128 0xL0123456789ABCDEF3FFF000000000000, <3 x i32> splat (i32 9),
    <11 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1, i1 1, i1 0, i1 1>, <3 x i7> <i7 -1, i7 2, i7 65>,
    <2 x double> <double -0.0, double 2.0>, <{i8, i32}> <{i8 34, i32 92}>, [3 x i16] [i16 1, i16 0, i16 300],
    [2 x {i8, i32}] [{i8, i32} zeroinitializer, {i8, i32} {i8 1, i32 2}],
    i64 ptrtoint (ptr getelementptr ({i8, i64}, ptr null, i32 3, i32 1) to i64),
    <2 x i32> bitcast (<4 x i16> <i16 1, i16 2, i16 3, i16 4> to <2 x i32>), {} {}, [100 x i8] zeroinitializer}

@words = private unnamed_addr constant [12 x i8] c"first words\00"
@byte_format = private unnamed_addr constant [5 x i8] c"%02x\00"
@inside = global ptr getelementptr (i8, ptr @words, i64 6)
@relative = internal constant [2 x i32] [
    i32 trunc (i64 sub (i64 ptrtoint (ptr @words to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
    i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @puts to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@distance = internal constant i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@main, %done) to i64),
                                                  i64 ptrtoint (ptr blockaddress(@main, %wrong) to i64)) to i32)
@llvm.global_ctors = appending global [3 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @late, ptr null},
    {i32, ptr, ptr} {i32 1000, ptr @middle, ptr null}, {i32, ptr, ptr} {i32 200, ptr @early, ptr null}]
@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @early, ptr null}]

declare i32 @puts(ptr)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)

define internal void @early() prefix i32 77 {
  call i32 @putchar(i32 49)
  ret void
}

; Its prologue data is a jump over one byte.
define internal void @middle() prologue <{i8, i8, i8}> <{i8 235, i8 1, i8 204}> {
  %before = load volatile i32, ptr getelementptr (i8, ptr @early, i64 -4), align 1
  call i32 @putchar(i32 %before)
  ret void
}

define internal void @late() "patchable-function-entry"="3" "patchable-function-prefix"="2" {
  call i32 @putchar(i32 51)
  ret void
}

define internal ptr @follow(i64 %index) noinline {
  %entry = getelementptr i32, ptr @relative, i64 %index
  %offset = load volatile i32, ptr %entry
  %target = getelementptr i8, ptr @relative, i32 %offset
  ret ptr %target
}

define i32 @main() {
start:
  br label %next
next:
  %i = phi i64 [0, %start], [%more, %next]
  %at = getelementptr i8, ptr @all, i64 %i
  %byte = load volatile i8, ptr %at
  %wide = zext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @byte_format, i32 %wide)
  %more = add i64 %i, 1
  %is_last = icmp eq i64 %more, ptrtoint (ptr getelementptr (%all, ptr null, i32 1) to i64)
  br i1 %is_last, label %addresses, label %next
addresses:
  %text = load volatile ptr, ptr @inside
  call i32 @puts(ptr %text)
  %words = call ptr @follow(i64 0)
  %puts = call ptr @follow(i64 1)
  call i32 %puts(ptr %words)
  %distance = load volatile i32, ptr @distance
  %label = getelementptr i8, ptr blockaddress(@main, %wrong), i32 %distance
  indirectbr ptr %label, [label %wrong, label %done]
wrong:
  ret i32 1
done:
  ret i32 0
}
