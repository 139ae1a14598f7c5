/* Targets have added to their data layouts over time, and a back end refuses a module whose layout is not its own. */
#include "ir/upgrade/upgrade.h"

typedef struct {
    Arena *arena;
    Text text;
} Layout;

static bool begins(Text text, const char *prefix)
{
    return text_starts_with(text, text_from(prefix));
}

static const char *find(Text text, const char *part)
{
    return text.length ? memmem(text.bytes, text.length, part, strlen(part)) : NULL;
}

static void splice(Layout *layout, size_t start, size_t length, const char *replacement)
{
    Text rest = text_after(layout->text, start + length);
    layout->text = arena_format(layout->arena, "%.*s%s" TEXT_FORMAT, (int)start, layout->text.bytes, replacement,
                                TEXT_ARGUMENT(rest));
}

static void replace(Layout *layout, const char *old, const char *replacement)
{
    const char *found = find(layout->text, old);
    if (found)
        splice(layout, (size_t)(found - layout->text.bytes), strlen(old), replacement);
}

/* Both start with their dash. */
static void append_unless_present(Layout *layout, const char *start, const char *entry)
{
    if (!find(layout->text, start) && !begins(layout->text, start + 1))
        splice(layout, layout->text.length, 0, layout->text.length ? entry : entry + 1);
}

static void upgrade_amdgpu(Layout *layout, bool is_gcn)
{
    append_unless_present(layout, "-G", "-G1");
    if (is_gcn) {
        append_unless_present(layout, "-ni", "-ni:7:8:9");
        if (!find(layout->text, "ni:7:8"))
            replace(layout, "ni:7", "ni:7:8");
        if (!find(layout->text, "ni:7:8:9"))
            replace(layout, "ni:7:8", "ni:7:8:9");
        append_unless_present(layout, "-p7", "-p7:160:256:256:32");
        append_unless_present(layout, "-p8", "-p8:128:128:128:48");
        replace(layout, "-p8:128:128-", "-p8:128:128:128:48-");
        append_unless_present(layout, "-p9", "-p9:192:256:256:32");
    }
    if (!find(layout->text, "m:e"))
        splice(layout, 0, 0, "m:e-");
}

/* The address spaces of __ptr32 and __ptr64 go after the mangling and the size of plain pointers. */
static void add_sized_pointers(Layout *layout)
{
    static const char spaces[] = "-p270:32:32-p271:32:32-p272:64:64";
    size_t place = strlen("e-m:e");
    if (find(layout->text, spaces) || layout->text.length <= place || !begins(text_after(layout->text, 1), "-m:"))
        return;
    if (begins(text_after(layout->text, place), "-p:32:32-"))
        place += strlen("-p:32:32");
    splice(layout, place, 0, spaces);
}

/* It goes after the entries for mangling, pointers and integers, if those all come first. */
static void align_x86_i128(Layout *layout)
{
    Text text = layout->text;
    if (find(text, "-i128:128") || !(text_is(text, "e") || begins(text, "e-")))
        return;
    size_t place = text.length;
    for (size_t i = 1; i + 1 < text.length; i++) {
        if (text.bytes[i] != '-')
            continue;
        if (!strchr("mpi", text.bytes[i + 1]))
            place = min_unsigned(place, i);
        else if (place != text.length)
            return;
    }
    splice(layout, place, 0, "-i128:128");
}

static void upgrade_x86(Layout *layout, Text triple)
{
    add_sized_pointers(layout);
    if (!find(triple, "iamcu"))
        align_x86_i128(layout);
    bool is_msvc = (find(triple, "-windows") || find(triple, "-win32")) && !find(triple, "-gnu") &&
                   !find(triple, "-cygnus") && !find(triple, "-itanium");
    if (is_msvc && begins(triple, "i"))
        replace(layout, "-f80:32-", "-f80:128-");
}

static bool is_x86(Text triple)
{
    return begins(triple, "x86_64") || begins(triple, "amd64") ||
           (triple.length >= 4 && begins(triple, "i") && begins(text_after(triple, 2), "86"));
}

static bool has_gained_i128(Text layout, Text triple)
{
    return begins(triple, "sparc") || begins(triple, "powerpc64") || begins(triple, "ppc64") ||
           begins(triple, "wasm") || (begins(triple, "mips64") && !find(layout, "m:m"));
}

Text upgrade_data_layout(Arena *arena, Text text, Text triple)
{
    Layout layout = {arena, text.length ? text : TEXT("")};
    if (is_x86(triple)) {
        upgrade_x86(&layout, triple);
    } else if ((begins(triple, "aarch64") || begins(triple, "arm64")) && text.length) {
        append_unless_present(&layout, "-Fn32", "-Fn32");
        add_sized_pointers(&layout);
    } else if (begins(triple, "amdgcn") || begins(triple, "r600")) {
        upgrade_amdgpu(&layout, begins(triple, "amdgcn"));
    } else if (begins(triple, "riscv64") || begins(triple, "loongarch64")) {
        replace(&layout, "-n64-", "-n32:64-");
    } else if (begins(triple, "spirv32") || begins(triple, "spirv64") ||
               (begins(triple, "spir") && !begins(triple, "spirv"))) {
        append_unless_present(&layout, "-G", "-G1");
    } else if (begins(triple, "s390x") && text.length && !find(text, "-S64")) {
        splice(&layout, 0, 1, "E-S64");
    } else if (has_gained_i128(text, triple) && !find(text, "-i128:128")) {
        replace(&layout, "-i64:64", "-i64:64-i128:128");
    }
    return layout.text;
}
