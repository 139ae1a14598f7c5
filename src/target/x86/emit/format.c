/* What an x86-64 object has that others do not: its relocations, and the notes that keep its hardening. */
#include "target/x86/emit/emit.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/stack_maps.h"

static bool has_module_flag(const Module *module, Text name)
{
    uint64_t value;
    return metadata_int(module, module_flag(module, name), &value) && value != 0;
}

static void add_hardening_notes(Object *object)
{
    uint32_t protections = 0;
    if (has_module_flag(object->module, TEXT("cf-protection-branch")))
        protections |= GNU_PROPERTY_X86_FEATURE_1_IBT;
    if (has_module_flag(object->module, TEXT("cf-protection-return")))
        protections |= GNU_PROPERTY_X86_FEATURE_1_SHSTK;
    uint32_t property[] = {GNU_PROPERTY_X86_FEATURE_1_AND, sizeof protections, protections, 0};
    if (protections)
        add_note(object, TEXT(".note.gnu.property"), alignment_from_bytes(8), TEXT("GNU"), NT_GNU_PROPERTY_TYPE_0,
                 (Text){(const char *)property, sizeof property});

    /* Without this, linkers make the stack executable. */
    Section stack = {TEXT(".note.GNU-stack"), .type = SHT_PROGBITS};
    for_each (compiled, &object->functions)
        stack.flags |= compiled->needs_executable_stack ? SHF_EXECINSTR : 0;
    add_fragment(object, get_section(object, stack), new_fragment(object, 0), 0);
}

static void put_module_assembly(Buffer *out, Text assembly)
{
    size_t start = out->length;
    if (put_user_assembly(out, assembly))
        put_string(out, END_OF_INTEL_SYNTAX);
    respell_comments(out, start);
}

/* The return goes where r11 says, and whatever is run on the guess that it goes back to the call spins harmlessly. */
static void add_retpoline_thunk(Object *object)
{
    SymbolId symbol = find_symbol(object, RETPOLINE_THUNK);
    if (!symbol || is_defined(symbol_at(object, symbol)))
        return;
    Fragment *code = new_fragment(object, alignment_from_bytes(16));
    put_text(&code->contents, TEXT("\xe8\x07\x00\x00\x00" /* call 2f */
                                   "\xf3\x90"             /* 1: pause */
                                   "\x0f\xae\xe8"         /* lfence */
                                   "\xeb\xf9"             /* jmp 1b */
                                   "\x4c\x89\x1c\x24"     /* 2: mov %r11, (%rsp) */
                                   "\xc3"));              /* ret */
    Symbol *thunk = symbol_at(object, symbol);
    thunk->type = STT_FUNC;
    thunk->binding = STB_WEAK;
    thunk->visibility = STV_HIDDEN;
    Section section = CODE_SECTION;
    section.name = arena_format(object->arena, ".text." TEXT_FORMAT, TEXT_ARGUMENT(RETPOLINE_THUNK));
    section.group = symbol;
    add_fragment(object, get_section(object, section), code, symbol);
}

static void finish(Object *object)
{
    add_retpoline_thunk(object);
    add_stack_maps(object);
    add_hardening_notes(object);
}

static const DebugFormat debug_format = {dwarf_register, frame_address, R_X86_64_DTPOFF64};

const ObjectFormat x86_object_format = {
    .machine = EM_X86_64,
    .comment = "#",
    .absolute_types = {R_X86_64_8, R_X86_64_16, R_X86_64_32, R_X86_64_64},
    .relative_types = {R_X86_64_PC8, R_X86_64_PC16, R_X86_64_PC32, R_X86_64_PC64},
    .call_type = R_X86_64_PLT32,
    .padding = 0xcccccccc,
    .unwind_section_type = SHT_X86_64_UNWIND,
    .frame_rules = {"\x01\x78\x10", 3},               /* Code in bytes, data in steps of -8; column 16 is rip. */
    .first_frame_steps = {"\x0c\x07\x08\x90\x01", 5}, /* The frame is at rsp + 8, and rip just below it. */
    .assembler_command = (const char *const[]){"as", "--64", "--keep-locals", "-mx86-used-note=no", NULL},
    .debug = &debug_format,
    .put_module_assembly = put_module_assembly,
    .is_large = is_large_variable,
    .finish = finish,
};
