; Attributes of every form are written back exactly as LLVM writes them, in its order.
; RUN: hone opt -S < %s > %t.ll
; RUN: opt -S < %s | diff - %t.ll

%struct = type { i32 }

declare void @types(ptr sret(%struct), ptr byval([2 x i8]) align(8), ptr byref(i8))
declare noundef align 16 dereferenceable_or_null(8) ptr @numbers(ptr dereferenceable(18446744073709551615) alignstack(4))
declare range(i8 -1, 127) i8 @ranges(i128 range(i128 0, 0), i8 range(i8 1, 255), ptr initializes((-4, 0), (8, 12)))
declare void @classes(float nofpclass(nan ninf psub zero), float nofpclass(1023), float nofpclass(snan pnorm))
declare void @captures(ptr captures(none), ptr captures(address_is_null, read_provenance), ptr captures(ret: address),
                       ptr captures(address, provenance, ret: none), ptr captures(address, ret : address, provenance))
declare void @strings(i8 "key"="va\22lue" "alone" zeroext)

declare void @no_memory() memory(none)
declare void @some_memory() memory(read, argmem: readwrite, inaccessiblemem : none, errnomem: write)
declare void @only_target() memory(target_mem0: read, target_mem1: write)
declare ptr @allocator(i64, i64 allocalign) allocsize(0, 1) allockind("alloc,zeroed,aligned") "alloc-family"="mine"
declare ptr @sized(i64) allocsize(0) vscale_range(2) uwtable(sync) alignstack(8)
declare void @unbounded() vscale_range(1,0) uwtable(async)

; Groups add up. One that is never defined is empty, and one that is defined twice has the later contents.
declare void @merged() cold #7 #3 #99
declare void @aligned() #4

attributes #3 = { willreturn }
attributes #3 = { "z" "a"="1" nounwind alignstack=16 }
attributes #4 = { align=32 }
attributes #7 = { nofree "a"="overridden" }
