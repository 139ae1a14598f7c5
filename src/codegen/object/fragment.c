#include "codegen/object/fragment.h"
#include "support/words.h"

void put_zeros(Buffer *buffer, size_t count)
{
    memset(buffer_reserve(buffer, count), 0, count);
    buffer->length += count;
}

void put_uleb(Buffer *buffer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_char(buffer, (char)(number | 0x80));
    put_char(buffer, (char)number);
}

void put_sleb(Buffer *buffer, int64_t number)
{
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        put_char(buffer, (char)(number | 0x80));
    put_char(buffer, (char)(number & 0x7f));
}

void put_fixup(Fragment *fragment, Fixup fixup)
{
    if (fragment->contents.length > UINT32_MAX)
        fail(FAILURE_INPUT, "a function or variable is past the limit of 4 GiB");
    fixup.offset = (uint32_t)fragment->contents.length;
    vec_push(fragment->contents.arena, &fragment->fixups, fixup);
    put_number(&fragment->contents, 0, fixup.size);
}

void store_zeros(Fragment *fragment)
{
    if (fragment->zeros > UINT32_MAX)
        fail(FAILURE_INPUT, "a variable that is not all zeros is past the limit of 4 GiB");
    if (fragment->zeros)
        put_zeros(&fragment->contents, fragment->zeros);
    fragment->zeros = 0;
}

Fragment copy_fragment(Arena *arena, const Fragment *fragment)
{
    Fragment copy = *fragment;
    size_t length = fragment->contents.length;
    copy.contents = (Buffer){arena, arena_copy(arena, fragment->contents.bytes, length), length, length};
    copy.fixups.items = arena_copy(arena, fragment->fixups.items, fragment->fixups.count * sizeof(Fixup));
    copy.fixups.capacity = copy.fixups.count;
    return copy;
}

/* ---- As assembly ---- */

static void put_ascii_directives(Buffer *out, Text bytes)
{
    enum { BYTES_PER_LINE = 64 };
    for (size_t line = 0; line < bytes.length; line += BYTES_PER_LINE) {
        put_string(out, "\t.ascii\t\"");
        for (size_t i = line; i < min_unsigned(line + BYTES_PER_LINE, bytes.length); i++) {
            unsigned char byte = (unsigned char)bytes.bytes[i];
            if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\')
                put_char(out, (char)byte);
            else
                put_text(out, (Text){(char[]){'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)}, 4});
        }
        put_string(out, "\"\n");
    }
}

static void put_fixup_directive(Fragment *assembly, const Fixup *fixup)
{
    static const char *const directives[] = {"\t.byte\t", "\t.short\t", "\t.long\t", "\t.quad\t"};
    Buffer *out = &assembly->contents;
    put_string(out, directives[floor_log2(fixup->size)]);
    put_fixup(assembly, (Fixup){.target = fixup->target, .is_indirect = fixup->is_indirect});
    if (fixup->is_thread_offset)
        put_string(out, "@DTPOFF");
    if (fixup->is_through_plt)
        put_string(out, "@PLT");
    if (fixup->addend)
        put_format(out, "%+ld", fixup->addend);
    if (fixup->minus.kind) {
        put_char(out, '-');
        put_fixup(assembly, (Fixup){.target = fixup->minus});
    }
    put_string(out, fixup->is_relative ? "-.\n" : "\n");
}

void put_as_directives(Fragment *assembly, const Fragment *data)
{
    Text bytes = buffer_text(&data->contents);
    size_t done = 0;
    for_each (fixup, &data->fixups) {
        put_ascii_directives(&assembly->contents, (Text){bytes.bytes + done, fixup->offset - done});
        put_fixup_directive(assembly, fixup);
        done = fixup->offset + fixup->size;
    }
    put_ascii_directives(&assembly->contents, text_after(bytes, done));
    if (data->zeros)
        put_format(&assembly->contents, "\t.zero\t%lu\n", data->zeros);
}

bool has_statements(Text assembly, const char *comment)
{
    while (assembly.length) {
        const char *end =
            text_starts_with(assembly, TEXT("/*")) ? memmem(assembly.bytes + 2, assembly.length - 2, "*/", 2) : NULL;
        if (end)
            assembly = text_after(assembly, (size_t)(end + 2 - assembly.bytes));
        else if (text_starts_with(assembly, text_from(comment)) || text_starts_with(assembly, TEXT("//")))
            take_until(&assembly, '\n');
        else if (strchr(" \t\r\n;", assembly.bytes[0]))
            assembly = text_after(assembly, 1);
        else
            return true;
    }
    return false;
}
