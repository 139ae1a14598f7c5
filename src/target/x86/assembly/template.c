/* Fills in the template of inline assembly: `$0`, `${0:k}`, `$$`, `${:uid}`, and `$(AT&T$|Intel$)`. */
#include "target/x86/assembly/assembly.h"
#include "target/x86/emit/emit.h"
#include "target/x86/frame/frame.h"
#include <ctype.h>

typedef struct {
    Compilation *compilation;
    const MBlock *block;
    const MInst *inst;
    const InlineAssembly *assembly;
    uint32_t copy;
    bool is_intel;
    Fragment *code;
} Template;

/* Each of these returns false if the modifier does not suit the operand. 0 is no modifier. */

static void put_register(const Template *template, Register reg, uint32_t size, bool is_bare)
{
    if (!template->is_intel && !is_bare)
        put_char(&template->code->contents, '%');
    put_register_name(reg, size, &template->code->contents);
}

static void put_address(const Template *template, const AsmOperand *operand, int64_t extra)
{
    Buffer *out = &template->code->contents;
    if (operand->segment)
        put_format(out, "%s%s:", template->is_intel ? "" : "%", operand->segment == SEGMENT_FS ? "fs" : "gs");
    Register base = operand->index == NO_INDEX ? NO_REGISTER : template->inst->operands[operand->index].reg;
    Reference symbol = operand->reference;
    if (symbol.kind == REFERS_TO_FRAME) {
        FrameAddress address = steady_frame_address(template->compilation, symbol.index);
        base = address.base;
        extra += address.offset;
        symbol = (Reference){0};
    }
    bool has_base = base != NO_REGISTER, has_offset = operand->reference.kind || !has_base || operand->number + extra;
    if (template->is_intel)
        put_char(out, '[');
    if (has_offset)
        put_symbol_and_offset(template->code, symbol, ACCESS_DIRECT, operand->number + extra);
    put_string(out, !template->is_intel ? "(" : has_offset ? " + " : "");
    if (has_base)
        put_register(template, base, 8, false);
    else
        put_string(out, template->is_intel ? "rip" : "%rip");
    put_char(out, template->is_intel ? ']' : ')');
}

static bool put_register_operand(const Template *template, const AsmOperand *operand, char modifier)
{
    static const char sizes[] = "bwkqxt";
    Buffer *out = &template->code->contents;
    Register reg = template->inst->operands[operand->index].reg;
    uint64_t size = UINT64_C(1) << ceil_log2(store_size(template->compilation->module, operand->type));
    const char *sized = modifier ? strchr(sizes, modifier) : NULL;
    if (sized && is_vector_register(reg) == (sized >= sizes + 4)) {
        put_register(template, reg, 1u << (sized - sizes), false);
    } else if (modifier == 'h' && !is_vector_register(reg) && register_code(reg) < 4) {
        put_format(out, "%s%ch", template->is_intel ? "" : "%", "acdb"[register_code(reg)]);
    } else if (modifier == 'a') {
        put_address(template, operand, 0);
    } else if (!modifier || strchr("AVcPn", modifier)) {
        put_string(out, modifier == 'A' ? "*" : modifier == 'n' ? "-" : "");
        put_register(template, reg, (uint32_t)min_unsigned(size, is_vector_register(reg) ? 32 : 8), modifier == 'V');
    } else {
        return false;
    }
    return true;
}

static bool put_memory_operand(const Template *template, const AsmOperand *operand, char modifier)
{
    if (modifier == 'P' && operand->reference.kind == REFERS_TO_GLOBAL)
        put_symbol_and_offset(template->code, operand->reference, ACCESS_DIRECT, operand->number);
    else
        put_address(template, operand, modifier == 'H' ? 8 : 0);
    return !modifier || strchr("bhwkqaHP", modifier);
}

static bool put_constant_operand(const Template *template, const AsmOperand *operand, char modifier)
{
    bool is_symbol = operand->reference.kind, is_bare = modifier && strchr("cPpnal", modifier);
    if (modifier == 'a' && is_symbol) {
        put_address(template, operand, 0);
        return true;
    }
    if (!is_bare)
        put_string(&template->code->contents, !template->is_intel ? "$" : is_symbol ? "offset " : "");
    put_symbol_and_offset(template->code, operand->reference, ACCESS_DIRECT,
                          modifier == 'n' ? (int64_t)-(uint64_t)operand->number : operand->number);
    return modifier == 'n' ? !is_symbol : !modifier || is_bare || strchr("bhwkq", modifier);
}

static bool put_operand(const Template *template, const AsmOperand *operand, char modifier)
{
    Buffer *out = &template->code->contents;
    switch (operand->placement) {
    case PLACED_IN_GENERAL:
    case PLACED_IN_VECTOR: return put_register_operand(template, operand, modifier);
    case PLACED_IN_MEMORY: return put_memory_operand(template, operand, modifier);
    case PLACED_AS_CONSTANT: return put_constant_operand(template, operand, modifier);
    case PLACED_ON_X87: put_format(out, "%sst(%u)", template->is_intel ? "" : "%", operand->index); return true;
    case PLACED_AS_LABEL:
        put_label(template->compilation->compiled, template->block->successors.items[operand->index].target, out);
        return true;
    default: return false;
    }
}

/* `field` is what follows the dollar sign, without braces. */
static bool put_field(const Template *template, Text field)
{
    Buffer *out = &template->code->contents;
    Text number = take_until(&field, ':');
    if (number.length == 0 && text_is(field, "uid"))
        put_format(out, "%u%06u", template->compilation->compiled->number + 1, template->copy);
    else if (number.length == 0)
        put_string(out, text_is(field, "comment") ? "#" : ".L");
    if (number.length == 0)
        return is_one_of(field, "uid comment private");
    uint32_t index;
    return is_tie(number, &index) && index < template->assembly->operands.count && field.length <= 1 &&
           put_operand(template, &template->assembly->operands.items[index], field.length ? field.bytes[0] : 0);
}

static Text take_field(Text *text)
{
    if (text->bytes[0] != '{')
        return take_asm_code(text);
    *text = text_after(*text, 1);
    return take_until(text, '}');
}

/* Returns whether the text selects Intel's syntax by itself. */
static bool put_template(const Template *template, Text text)
{
    Buffer *out = &template->code->contents;
    int32_t variant = -1;
    bool selects_intel = false;
    while (text.length) {
        bool is_shown = variant < 0 || variant == template->is_intel;
        Text plain = take_until(&text, '$');
        selects_intel |= is_shown && put_user_assembly(out, plain);
        if (text.length == 0)
            break;
        Text field = take_field(&text);
        if (text_is(field, "(") || text_is(field, ")"))
            variant = text_is(field, "(") ? 0 : -1;
        else if (text_is(field, "|") && variant >= 0)
            variant++;
        else if (is_shown && is_one_of(field, "$ |"))
            put_text(out, template->is_intel && text_is(field, "$") ? TEXT("") : field);
        else if (is_shown && !put_field(template, field))
            refuse(template->compilation, template->inst->origin, "the operand '${" TEXT_FORMAT "}' in inline assembly",
                   TEXT_ARGUMENT(field));
    }
    return selects_intel;
}

/* The line that starts with `#` tells the assembler what to call this text in its messages. */
void print_assembly(Compilation *compilation, const MBlock *block, const MInst *inst, uint32_t copy, Fragment *code)
{
    const InlineAssembly *assembly = &x86_function(compilation)->assemblies.items[inst->immediate];
    Template template = {compilation, block, inst, assembly, copy, assembly->source->flags & ASM_INTEL_DIALECT, code};
    Text text = string_text(compilation->module, assembly->source->assembly),
         name = global_name(compilation->module, compilation->function->global);
    if (text.length == 0)
        return;
    put_string(&code->contents, template.is_intel ? "\t.intel_syntax noprefix\n# 1 \"<asm in " : "# 1 \"<asm in ");
    for (size_t i = 0; i < name.length; i++)
        put_char(&code->contents, isalnum((unsigned char)name.bytes[i]) ? name.bytes[i] : '_');
    put_string(&code->contents, ">\"\n\t");
    size_t start = code->contents.length;
    bool ends_in_intel = put_template(&template, text) || template.is_intel;
    respell_comments(&code->contents, start);
    put_string(&code->contents, ends_in_intel ? END_OF_INTEL_SYNTAX "\n" : "\n");
}
