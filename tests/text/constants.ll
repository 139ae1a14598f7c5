; Every kind of type and constant is written back exactly as LLVM writes it.
; RUN: hone opt -S < %s > %t.ll
; RUN: opt -S < %s | diff - %t.ll

%0 = type { i8 }
%pair = type { i32, %later }
%later = type <{ i8, i64 }>
%"opaque type" = type opaque
%empty = type {}
%alias = type [2 x i16]
%vector = type <2 x i8>
%unused = type { float }

@numbered = global %0 { i8 -128 }
@nested = global %pair { i32 1, %later <{ i8 255, i64 9223372036854775808 }> }
@opaque = external global %"opaque type"
@nothing = global %empty {}
@aliased = global %alias [i16 1, i16 -1]
@lanes = global %vector <i8 1, i8 undef>
@same_lanes = global <2 x i8> <i8 3, i8 3>
@splat = global <4 x float> splat (float 1.5)
@zero_lanes = global <2 x ptr> <ptr null, ptr null>
@no_elements = global [0 x i8] []
@no_characters = global [0 x i8] c""
@text = global [7 x i8] c"a\\\22\00\ff\n"
@spelled_text = global [2 x i8] [i8 104, i8 105]
@truths = global [2 x i1] [i1 true, i1 0]
@holes = global { i8, i8 } { i8 poison, i8 undef }
@target = external global target("spirv.Image", void, float, 1, 2)

@wrapped = global i8 257
@wide = global i128 -170141183460469231731687303715884105728
@wider = global i200 1606938044258990275541962092341162602522202993782792835301
@unsigned_hex = global i32 u0xFFfe
@signed_hex = global i32 s0x0fe

@decimal = global [4 x double] [double 1.0, double -2.5e-1, double +1.E10, double 0.1]
@inexact = global [3 x double] [double 3.141592653589793, double 0x7FF0000000000000, double 0x1]
@single = global [3 x float] [float 0x3FB99999A0000000, float -0.0, float 0x7FF4000000000000]
@half = global [2 x half] [half 1.0, half 0xH7C01]
@brain = global [2 x bfloat] [bfloat 2.0, bfloat 0xR0001]
@extended = global x86_fp80 0xK3FFF8000000000000001
@quad = global fp128 0xL00000000000000013FFF000000000000
@double_double = global ppc_fp128 0xM3FF00000000000003C90000000000000

@address = global ptr getelementptr inbounds nuw (%pair, ptr @nested, i64 0, i32 1)
@bounded = global ptr getelementptr nusw inrange(-4, 8) (i8, ptr @nested, i64 4)
@start = global ptr getelementptr (%pair, ptr @nested, i64 0, i32 0)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @text to i64), i64 ptrtoaddr (ptr @wide to i64)) to i32)
@mixed = global i64 xor (i64 add nuw (i64 ptrtoint (ptr @text to i64), i64 1), i64 2)
@sum = global i8 add nuw (i8 200, i8 trunc (i32 356 to i8))
@null = global ptr inttoptr (i8 0 to ptr)
@fixed = global ptr inttoptr (i64 4096 to ptr)
@equivalent = global ptr dso_local_equivalent @jump
@unchecked = global ptr no_cfi @jump
@signed = global ptr ptrauth (ptr @jump, i32 1)
@diversified = global ptr ptrauth (ptr @jump, i32 2, i64 0, ptr @signed)
@labels = global [2 x ptr] [ptr blockaddress(@jump, %named), ptr blockaddress(@jump, %4)]

declare void @odd(<vscale x 2 x i1>, ptr addrspace(16777215), i8388608)

define <vscale x 2 x i32> @jump(ptr %to) {
  indirectbr ptr blockaddress(@jump, %4), [label %named, label %4]
named:
  ret <vscale x 2 x i32> splat (i32 7)
4:
  ret <vscale x 2 x i32> zeroinitializer
}
