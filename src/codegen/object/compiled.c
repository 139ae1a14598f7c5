/* What happens to a function's code on its own thread, before and after the target emits it. */
#include "codegen/object/compiled.h"

static void put_function_data(Compilation *compilation, Fragment *fragment, Value constant)
{
    if (!put_constant_bytes(fragment, compilation->module, constant))
        refuse(compilation, NO_VALUE, "prefix or prologue data that no relocation computes");
    store_zeros(fragment);
}

/* The signature, then the type, that -fsanitize=function looks for before it calls. */
static Value sanitizer_mark(const Compilation *compilation, uint32_t index)
{
    const Module *module = compilation->module;
    MetadataId marks = find_attachment(module, compilation->function->global->attachments, ATTACH_FUNC_SANITIZE);
    return metadata_value(module, metadata_operand(module, marks, index));
}

/* Clang 15 and 16 give the type by address, not by hash, and look for the marks after the function's start. */
static bool has_marks_in_prologue(const Compilation *compilation)
{
    return sanitizer_mark(compilation, 0) && as_global(compilation->module, sanitizer_mark(compilation, 1));
}

void start_compiled_function(Compilation *compilation)
{
    CompiledFunction *compiled = compilation->compiled;
    compiled->code = compiled->prefix = compiled->exception_table = empty_fragment(compilation->arena, 0);
    compiled->code.is_assembly = compilation->options->writes_assembly;
    compiled->frame_description.arena = compilation->arena;
    if (compiled->global->prefix)
        put_function_data(compilation, &compiled->prefix, compiled->global->prefix);
    for (uint32_t i = 0; sanitizer_mark(compilation, i) && !has_marks_in_prologue(compilation); i++)
        put_function_data(compilation, &compiled->prefix, sanitizer_mark(compilation, i));
}

void put_prologue_data(Compilation *compilation, Fragment *code)
{
    const Global *function = compilation->function->global;
    if (!function->prologue && !has_marks_in_prologue(compilation))
        return;
    Fragment data = empty_fragment(compilation->arena, 0), *out = code->is_assembly ? &data : code;
    if (has_marks_in_prologue(compilation)) {
        put_function_data(compilation, out, sanitizer_mark(compilation, 0));
        put_fixup(out, (Fixup){.size = 4,
                               .target = make_reference(REFERS_TO_GLOBAL, sanitizer_mark(compilation, 1)),
                               .minus = make_reference(REFERS_TO_GLOBAL, function->value)});
    }
    if (function->prologue)
        put_function_data(compilation, out, function->prologue);
    put_as_directives(code, &data);
}

bool needs_frame_description(const Compilation *compilation)
{
    const Module *module = compilation->module;
    const Global *function = compilation->function->global;
    return function->personality || has_function_attribute(module, function, ATTR_UWTABLE) ||
           !has_function_attribute(module, function, ATTR_NOUNWIND) ||
           find_attachment(module, function->attachments, ATTACH_DBG);
}

/* ---- Labels ---- */

void put_label(const CompiledFunction *compiled, Label label, Buffer *out)
{
    put_string(out, ".LBB");
    put_unsigned(out, compiled->number);
    put_char(out, '_');
    put_unsigned(out, label);
}

void put_inst_label(const CompiledFunction *compiled, uint32_t index, Buffer *out)
{
    put_format(out, ".Lat%u_%u", compiled->number, index);
}

/* NO_VALUE if no blockaddress can name it. */
static Value address_of_block(const Compilation *compilation, BlockId block)
{
    const Function *function = compilation->function;
    if (machine_block(compilation->machine, block)->origin != block || !block_at(function, block)->address_label)
        return NO_VALUE;
    Constant head = {.kind = CONSTANT_BLOCK_ADDRESS,
                     .type = type_of(function, function->global->value),
                     .detail = block_at(function, block)->address_label};
    return intern_constant(compilation->module, head, IDS(function->global->value));
}

void define_block_label(Compilation *compilation, BlockId block)
{
    Fragment *code = &compilation->compiled->code;
    Value address = address_of_block(compilation, block);
    if (address) {
        put_fixup(code, (Fixup){.target = make_reference(REFERS_TO_GLOBAL, address)});
        put_string(&code->contents, ":\n");
    }
    put_label(compilation->compiled, block, &code->contents);
    put_string(&code->contents, ":\n");
}

/* In bytes, a label becomes the function's start, which is label 0, and an offset. */
static void resolve_labels(const CompiledFunction *compiled, Fragment *fragment)
{
    for_each (fixup, &fragment->fixups) {
        if (fixup->target.kind == REFERS_TO_LABEL && fixup->target.index != 0 && !compiled->code.is_assembly) {
            fixup->addend += compiled->label_offsets[fixup->target.index];
            fixup->target.index = 0;
        }
    }
}

/* ---- Tables ---- */

static void build_jump_tables(Compilation *compilation, Arena *results)
{
    CompiledFunction *compiled = compilation->compiled;
    const MFunction *machine = compilation->machine;
    if (machine->jump_tables.count <= 1)
        return;
    vec_cover(results, &compiled->jump_tables, machine->jump_tables.count);
    for (uint32_t index = 1; index < machine->jump_tables.count; index++) {
        const JumpTable *table = &machine->jump_tables.items[index];
        const MBlock *block = machine_block(machine, table->block);
        Fragment entries = empty_fragment(compilation->arena, alignment_from_bytes(4));
        for_each (successor, &table->successors) {
            assert(*successor < block->successors.count);
            put_fixup(&entries,
                      (Fixup){.size = 4,
                              .target = make_reference(REFERS_TO_LABEL, block->successors.items[*successor].target),
                              .minus = make_reference(REFERS_TO_JUMP_TABLE, index)});
        }
        resolve_labels(compiled, &entries);
        compiled->jump_tables.items[index] = copy_fragment(results, &entries);
    }
}

static void list_block_addresses(Compilation *compilation, Arena *results)
{
    CompiledFunction *compiled = compilation->compiled;
    for_each (block, &compilation->machine->order) {
        Value address = address_of_block(compilation, *block);
        if (address)
            vec_push(results, &compiled->block_addresses,
                     (BlockAddress){address, compiled->label_offsets ? compiled->label_offsets[*block] : 0});
    }
}

void finish_compiled_function(Compilation *compilation)
{
    CompiledFunction *compiled = compilation->compiled;
    Arena *results = compilation->pass->results;
    if (compilation->machine) {
        build_jump_tables(compilation, results);
        list_block_addresses(compilation, results);
    }
    if (compiled->has_frame_description && has_exception_table(compilation)) {
        build_exception_table(compilation);
        compiled->exception_table = copy_fragment(results, &compiled->exception_table);
    }
    resolve_labels(compiled, &compiled->code);
    compiled->code = copy_fragment(results, &compiled->code);
    compiled->prefix = copy_fragment(results, &compiled->prefix);
    Buffer *description = &compiled->frame_description;
    description->bytes = arena_copy(results, description->bytes, description->length);
    compiled->inst_offsets.items = (uint32_t *)span_copy(results, SPAN_OF(&compiled->inst_offsets)).items;
}
