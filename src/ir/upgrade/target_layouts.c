/* The data layouts of common targets. A back end takes a module that gives none to have its own, so hone must too. */
#include "ir/upgrade/upgrade.h"
#include "support/words.h"

#define X86_POINTERS "-p270:32:32-p271:32:32-p272:64:64"
#define X86_64_SIZES "-i64:64-i128:128-f80:128-n8:16:32:64-S128"
#define X86_32 "i386 i486 i586 i686"
#define ARM_SIZES "-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
#define WASM_SIZES "-p10:8:8-p20:8:8-i64:64-i128:128"
#define WASM_END "-n32:64-S128-ni:1:10:20"
#define APPLE "darwin macos ios tvos watchos xros macho"
#define WINDOWS "windows win32 uefi"

/* The first row that fits is taken. A `?` stands for the way that names are mangled. */
static const struct {
    const char *architectures;
    const char *systems; /* One of these must start a later part of the triple. NULL fits all. */
    const char *layout;
} known_layouts[] = {
    {"x86_64 amd64", "gnux32 muslx32", "e-m:e-p:32:32" X86_POINTERS X86_64_SIZES},
    {"x86_64 x86_64h amd64", NULL, "e-m:?" X86_POINTERS X86_64_SIZES},
    {X86_32, APPLE, "e-m:o-p:32:32" X86_POINTERS "-i128:128-f64:32:64-f80:128-n8:16:32-S128"},
    {X86_32, "msvc", "e-m:x-p:32:32" X86_POINTERS "-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"},
    {X86_32, WINDOWS " elfiamcu", ""},
    {X86_32, NULL, "e-m:e-p:32:32" X86_POINTERS "-i128:128-f64:32:64-f80:32-n8:16:32-S128"},
    {"aarch64 aarch64_be arm64", "gnu_ilp32", ""},
    {"aarch64 arm64 arm64e", APPLE, "e-m:o" X86_POINTERS "-i64:64-i128:128-n32:64-S128-Fn32"},
    {"aarch64 arm64 arm64ec", WINDOWS, "e-m:w" X86_POINTERS "-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32"},
    {"aarch64 arm64", NULL, "e-m:e" X86_POINTERS "-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"},
    {"aarch64_be", NULL, "E-m:e" X86_POINTERS "-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"},
    {"arm thumb", APPLE " netbsd", ""},
    {"arm thumb", NULL, "e-m:?" ARM_SIZES},
    {"riscv32", NULL, "e-m:?-p:32:32-i64:64-n32-S128"},
    {"riscv64 loongarch64", NULL, "e-m:?-p:64:64-i64:64-i128:128-n32:64-S128"},
    {"wasm32", "emscripten", "e-m:e-p:32:32" WASM_SIZES "-f128:64" WASM_END},
    {"wasm64", "emscripten", "e-m:e-p:64:64" WASM_SIZES "-f128:64" WASM_END},
    {"wasm32", NULL, "e-m:e-p:32:32" WASM_SIZES WASM_END},
    {"wasm64", NULL, "e-m:e-p:64:64" WASM_SIZES WASM_END},
    {"powerpc64le ppc64le", "linux", "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"},
    {"s390x systemz", "linux", "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"},
    {"nvptx64", NULL, "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"},
    {"amdgcn", NULL,
     "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48"
     "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
     "-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"},
};

static bool names_system(Text parts, const char *systems)
{
    while (parts.length != 0) {
        Text part = take_until(&parts, '-');
        for (Text rest = text_from(systems); rest.length != 0;)
            if (text_starts_with(part, take_until(&rest, ' ')))
                return true;
    }
    return false;
}

Text layout_for_triple(Arena *arena, Text triple)
{
    Text architecture = take_until(&triple, '-');
    take_until(&triple, '-'); /* LLVM takes the second part for the vendor, whatever it says. */
    bool is_big_endian = architecture.length > 2 && text_is(text_after(architecture, architecture.length - 2), "eb");
    if (!is_big_endian &&
        (text_starts_with(architecture, TEXT("armv")) || text_starts_with(architecture, TEXT("thumbv"))))
        architecture = TEXT("arm");
    char mangling = names_system(triple, "elf")     ? 'e'
                    : names_system(triple, APPLE)   ? 'o'
                    : names_system(triple, WINDOWS) ? 'w'
                                                    : 'e';
    for (size_t i = 0; i < COUNT_OF(known_layouts); i++) {
        const char *systems = known_layouts[i].systems;
        if (!is_one_of(architecture, known_layouts[i].architectures) || (systems && !names_system(triple, systems)))
            continue;
        char *layout = arena_copy(arena, known_layouts[i].layout, strlen(known_layouts[i].layout) + 1);
        char *unknown = strchr(layout, '?');
        if (unknown)
            *unknown = mangling;
        return text_from(layout);
    }
    return TEXT("");
}
