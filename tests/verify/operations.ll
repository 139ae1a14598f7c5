; RUN: %python %S/Inputs/break_rules.py %s

target datalayout = "p1:64:64:64:32"

%opaque = type opaque
%pair = type { i32, [2 x i8] }

define void @values(i32 %i, float %f, ptr %p, ptr addrspace(1) %far, <2 x i32> %v, <2 x i1> %mask, %pair %s) {
  %sum = add i32 %i, 1
  ; BREAK i32 %i, 1 => float %f, %f ==> integers
  %product = fmul float %f, %f
  ; BREAK float %f, %f => i32 %i, %i ==> floating-point
  %same = icmp eq ptr %p, null
  ; BREAK ptr %p, null => float %f, %f ==> integers or pointers
  %narrow = trunc i32 %i to i8
  ; BREAK i8 => i64 ==> trunc cannot
  ; BREAK i8 => <1 x i8> ==> trunc cannot
  %bits = bitcast <2 x i32> %v to double
  ; BREAK double => float ==> bitcast cannot
  ; BREAK double => ptr ==> bitcast cannot
  %near = addrspacecast ptr addrspace(1) %far to ptr
  ; BREAK addrspacecast => bitcast ==> bitcast cannot
  %address = ptrtoaddr ptr addrspace(1) %far to i32
  ; BREAK i32 => i64 ==> ptrtoaddr cannot
  %chosen = select <2 x i1> %mask, <2 x i32> %v, <2 x i32> %v
  ; BREAK <2 x i32> %v, <2 x i32> %v => i32 1, i32 2 ==> condition
  ; BREAK select => select nnan ==> fast-math
  %field = getelementptr %pair, ptr %p, i64 0, i32 1, i32 %i
  ; BREAK i32 1 => i32 %i ==> struct
  ; BREAK i32 1 => i32 2 ==> member
  ; BREAK i32 1 => i32 0 ==> indices
  ; BREAK i64 0, i32 1, i32 %i => <4 x i64> zeroinitializer, i32 1, <2 x i32> %v ==> length
  %shuffled = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 3, i32 poison>
  ; BREAK i32 3 => i32 4 ==> mask
  %changed = insertvalue %pair %s, i8 0, 1, 1
  ; BREAK 1, 1 => 1, 2 ==> member
  ; BREAK i8 => i16 ==> member
  ret void
}

define void @memory(ptr %p) {
  %slot = alloca target("spirv.Event")
  ; BREAK "spirv.Event" => "amdgcn.named.barrier", 0 ==> stack
  ; BREAK target("spirv.Event") => %opaque ==> size
  ; BREAK target("spirv.Event") => x86_amx ==> x86_amx
  %loaded = load atomic i32, ptr %p acquire, align 4
  ; BREAK acquire => release ==> ordering
  ; BREAK i32 => i24 ==> power of two
  ; BREAK i32 => %pair ==> atomic
  store atomic i32 1, ptr %p release, align 4
  ; BREAK release => acq_rel ==> ordering
  %swapped = cmpxchg ptr %p, i32 0, i32 1 seq_cst acquire
  ; BREAK acquire => release ==> failed cmpxchg
  ; BREAK i32 0, i32 1 => float 0.0, float 1.0 ==> integers or pointers
  %old = atomicrmw fadd ptr %p, float 1.0 monotonic
  ; BREAK fadd => add ==> atomicrmw add
  ; BREAK monotonic => unordered ==> monotonic
  fence acquire
  ; BREAK acquire => monotonic ==> fence
  ret void
}
