; RUN: %python %S/Inputs/break_rules.py %s

%opaque = type opaque

declare zeroext i8 @numbers(i32 signext, float nofpclass(nan), <2 x i8> range(i8 0, 4))
; BREAK signext => signext zeroext ==> exclude each other
; BREAK signext => nonnull ==> does not fit
; BREAK signext => align 4 ==> does not fit
; BREAK signext => immarg ==> intrinsics only
; BREAK signext => returned ==> type of the result
; BREAK float => i32 ==> does not fit
; BREAK range(i8 => range(i16 ==> does not fit
; BREAK zeroext i8 => noundef void ==> does not fit

declare void @pointers(ptr sret(i8), ptr byval(i32), ptr readonly, ptr initializes((0, 4), (8, 12)))
; BREAK void => i32 ==> must return void
; BREAK byval(i32) => sret(i32) ==> only one parameter
; BREAK byval(i32) => byval(i32) inreg ==> exclude each other
; BREAK byval(i32) => byval(%opaque) ==> size
; BREAK byval(i32) => byval([4294967296 x i8]) ==> 4 GiB
; BREAK byval(i32) => inalloca(i32) ==> last parameter
; BREAK byval(i32) => elementtype(i32) ==> elementtype
; BREAK readonly => readonly writable ==> exclude each other
; BREAK (8, => (4, ==> ranges

declare void @writes(ptr writable) memory(argmem: write)
; BREAK write) => read) ==> writable

declare ptr @allocates(i64, ptr) allocsize(0) allockind("alloc,zeroed") "alloc-family"="pool"
; BREAK allocsize(0) => allocsize(1) ==> allocsize
; BREAK zeroed => free ==> exactly one
; BREAK zeroed => zeroed,uninitialized ==> both
declare ptr @allocates_dirty(i64, ptr) "alloc-variant-zeroed"="allocates" "alloc-family"="pool"
; BREAK "pool" => "heap" ==> family
; BREAK i64 => i32 ==> its type

declare void @whole() noinline optnone vscale_range(2, 4) "frame-pointer"="all" "target-features"="+a,-b"
; BREAK noinline => ==> optnone needs noinline
; BREAK optnone => alwaysinline ==> exclude each other
; BREAK optnone => builtin ==> on a call
; BREAK optnone => jumptable ==> unnamed_addr
; BREAK (2, 4) => (8, 4) ==> wrong order
; BREAK (2, 4) => (3, 4) ==> powers of two
; BREAK "all" => "some" ==> frame-pointer
; BREAK -b => b ==> target-features
; BREAK optnone => "warn-stack-size"="-1" ==> warn-stack-size
; BREAK optnone => "no-jump-tables"="yes" ==> no-jump-tables
; BREAK optnone => "denormal-fp-math"="ieee,round" ==> denormal-fp-math
; BREAK optnone => "aarch64_in_za" "aarch64_out_za" ==> only one of

define i32 @uses_argument(i32 %x) {
; BREAK { => naked { ==> naked
  ret i32 %x
}
