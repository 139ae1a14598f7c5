/* Prints an object's fragments as assembly, in the dialect that GNU's and LLVM's assemblers share. */
#include "codegen/object/object.h"
#include <ctype.h>

enum { FLUSH_SIZE = 1 << 16 };

typedef struct {
    Object *object;
    Buffer out;
    Fragment directives; /* For the fragment of bytes that is being printed. */
} Printer;

static bool needs_quotes(Text name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.bytes[i]) && name.bytes[i] != '_' && name.bytes[i] != '.' &&
            name.bytes[i] != '$')
            return true;
    return name.length == 0 || isdigit((unsigned char)name.bytes[0]) || name.bytes[0] == '$';
}

static void put_quoted(Buffer *out, Text text)
{
    put_char(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '"' || text.bytes[i] == '\\' || text.bytes[i] == '\n')
            put_char(out, '\\');
        put_char(out, text.bytes[i] == '\n' ? 'n' : text.bytes[i]);
    }
    put_char(out, '"');
}

static void put_name(Buffer *out, Text name)
{
    if (needs_quotes(name))
        put_quoted(out, name);
    else
        put_text(out, name);
}

static void put_symbol(Printer *printer, const char *before, SymbolId symbol, const char *after)
{
    put_string(&printer->out, before);
    Text name = symbol_name(printer->object, symbol);
    if (!printer->object->options->writes_assembly &&
        (memchr(name.bytes, '"', name.length) || memchr(name.bytes, '\n', name.length)))
        put_format(&printer->out, STAND_IN_PREFIX "%u", symbol);
    else
        put_name(&printer->out, name);
    put_string(&printer->out, after);
}

/* A second name, which is not exported and so cannot be preempted. */
static SymbolId local_alias(Object *object, SymbolId symbol)
{
    Text name = symbol_name(object, symbol);
    SymbolId alias = named_symbol(object, arena_format(object->arena, ".L" TEXT_FORMAT "$local", TEXT_ARGUMENT(name)));
    Symbol *described = symbol_at(object, alias);
    *described = (Symbol){described->name, .is_temporary = true, .base = symbol};
    return alias;
}

/* ---- Sections ---- */

/* NULL for one that the assemblers know only by its number. */
static const char *section_type_name(uint32_t type)
{
    switch (type) {
    case SHT_NOBITS: return "nobits";
    case SHT_NOTE: return "note";
    case SHT_INIT_ARRAY: return "init_array";
    case SHT_FINI_ARRAY: return "fini_array";
    case SHT_PREINIT_ARRAY: return "preinit_array";
    default: return type < SHT_LOOS || type >= SHT_LOPROC ? "progbits" : NULL;
    }
}

static void put_section(Printer *printer, SectionId id)
{
    static const struct {
        uint32_t flag;
        char letter;
    } letters[] = {{SHF_ALLOC, 'a'},      {SHF_EXCLUDE, 'e'}, {SHF_EXECINSTR, 'x'}, {SHF_WRITE, 'w'},
                   {SHF_MERGE, 'M'},      {SHF_STRINGS, 'S'}, {SHF_TLS, 'T'},       {SHF_LINK_ORDER, 'o'},
                   {SHF_GNU_RETAIN, 'R'}, {SHF_LARGE, 'l'}};
    const Section *section = section_at(printer->object, id);
    Buffer *out = &printer->out;
    put_string(out, "\t.section\t");
    put_name(out, section->name);
    put_string(out, ",\"");
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (section->flags & letters[i].flag)
            put_char(out, letters[i].letter);
    put_string(out, section->group ? "G\",@" : "\",@");
    if (section_type_name(section->type))
        put_string(out, section_type_name(section->type));
    else
        put_format(out, "%#x", section->type);
    if (section->flags & SHF_MERGE)
        put_format(out, ",%u", section->entry_size);
    if (section->linked)
        put_symbol(printer, ",", section->linked, "");
    if (section->group)
        put_symbol(printer, ",", section->group, section->keeps_duplicates ? "" : ",comdat");
    if (section->is_unique || section->same_name)
        put_format(out, ",unique,%u", id);
    put_char(out, '\n');
}

/* ---- Symbols ---- */

static void put_attributes(Printer *printer, SymbolId id)
{
    const Symbol *symbol = symbol_at(printer->object, id);
    if (symbol->binding == STB_WEAK)
        put_symbol(printer, "\t.weak\t", id, "\n");
    else if (symbol->binding == STB_GLOBAL && (is_defined(symbol) || symbol->is_wanted))
        put_symbol(printer, "\t.globl\t", id, "\n");
    if (symbol->visibility)
        put_symbol(printer, symbol->visibility == STV_HIDDEN ? "\t.hidden\t" : "\t.protected\t", id, "\n");
    if (is_defined(symbol) && symbol->type != STT_NOTYPE && symbol->type != STT_SECTION)
        put_symbol(printer, "\t.type\t", id,
                   symbol->type == STT_FUNC        ? ",@function\n"
                   : symbol->type == STT_GNU_IFUNC ? ",@gnu_indirect_function\n"
                                                   : ",@object\n");
}

/* For what no fragment defines. Temporaries that were never printed have no name. */
static void put_loose_symbol(Printer *printer, SymbolId id)
{
    Symbol symbol = *symbol_at(printer->object, id);
    if (symbol.is_in_text || (symbol.is_temporary && (symbol.name.length == 0 || symbol.lacks_prefix)))
        return;
    put_attributes(printer, id);
    if (symbol.is_common) {
        put_symbol(printer, "\t.comm\t", id, "");
        put_format(&printer->out, ",%lu,%lu\n", symbol.size, symbol.offset);
    } else if (symbol.base || symbol.is_absolute) {
        uint64_t offset;
        const Symbol *base = follow_aliases(printer->object, id, &offset);
        put_symbol(printer, "\t.set\t", id, ", ");
        if (!base->is_absolute)
            put_symbol(printer, "", (SymbolId)(base - printer->object->symbols.items), "");
        put_format(&printer->out, offset || base->is_absolute ? "%+ld\n" : "\n", (int64_t)offset);
        if (symbol.size) {
            put_symbol(printer, "\t.size\t", id, "");
            put_format(&printer->out, ", %lu\n", symbol.size);
        }
    }
}

/* ---- Fragments ---- */

/* GNU's assembler settles a jump to such a symbol by itself, unless it is told to go through the PLT. */
static bool may_be_preempted(const Object *object, const Symbol *symbol)
{
    return object->has_local_aliases && symbol->binding == STB_GLOBAL && !symbol->visibility && !symbol->binds_locally;
}

static void put_with_names(Printer *printer, const Fragment *assembly)
{
    Object *object = printer->object;
    Text text = buffer_text(&assembly->contents);
    size_t done = 0;
    for_each (fixup, &assembly->fixups) {
        put_text(&printer->out, (Text){text.bytes + done, fixup->offset - done});
        done = fixup->offset;
        SymbolId symbol = fixup->target.index;
        bool is_plain = done == text.length || text.bytes[done] != '@';
        const char *suffix = fixup->is_through_plt && may_be_preempted(object, symbol_at(object, symbol)) ? "@PLT" : "";
        put_symbol(printer, "",
                   symbol_at(object, symbol)->binds_locally && is_plain && object->is_all_assembly
                       ? local_alias(object, symbol)
                       : symbol,
                   suffix);
    }
    put_text(&printer->out, text_after(text, done));
}

static void put_fragment(Printer *printer, const Fragment *fragment)
{
    if (fragment->alignment > 1)
        put_format(&printer->out, "\t.p2align\t%d\n", fragment->alignment - 1);
    if (fragment->symbol) {
        put_attributes(printer, fragment->symbol);
        put_symbol(printer, "", fragment->symbol, ":\n");
    }
    if (!fragment->is_assembly) {
        printer->directives.contents.length = printer->directives.fixups.count = 0;
        put_as_directives(&printer->directives, fragment);
    }
    put_with_names(printer, fragment->is_assembly ? fragment : &printer->directives);
    if (fragment->symbol && symbol_at(printer->object, fragment->symbol)->type != STT_NOTYPE) {
        put_symbol(printer, "\t.size\t", fragment->symbol, ", .-");
        put_symbol(printer, "", fragment->symbol, "\n\n");
    }
}

void write_assembly(Object *object, Sink sink)
{
    Printer printer = {object, {.arena = object->arena}, empty_fragment(object->arena, 0)};
    if (object->options->writes_assembly && object->module->source_filename.length) {
        put_string(&printer.out, "\t.file\t");
        put_quoted(&printer.out, object->module->source_filename);
        put_char(&printer.out, '\n');
    }
    SectionId current = 0;
    for_each (entry, &object->for_assembler) {
        const Fragment *fragment = *entry;
        if (fragment->section && fragment->section != current)
            put_section(&printer, fragment->section);
        current = fragment->is_assembly ? 0 : fragment->section; /* Inline assembly may have changed it. */
        put_fragment(&printer, fragment);
        if (printer.out.length > FLUSH_SIZE) {
            sink_write(sink, buffer_text(&printer.out));
            printer.out.length = 0;
        }
    }
    for (SymbolId id = 1; object->is_all_assembly && id < object->symbols.count; id++)
        put_loose_symbol(&printer, id);
    sink_write(sink, buffer_text(&printer.out));
}
