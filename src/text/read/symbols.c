/* The names of globals, and of the blocks that constants point to. */
#include "text/read/parser.h"
#include <stdlib.h>

static Value symbol_value(const Reader *reader, Symbol symbol)
{
    if (!symbol.name)
        return map_get(&reader->numbered_globals, symbol_key(symbol));
    return symbol.name < reader->named_globals.count ? reader->named_globals.items[symbol.name] : NO_VALUE;
}

static Global *find_symbol(const Parser *parser, Symbol symbol)
{
    return as_global(parser->module, symbol_value(parser->reader, symbol));
}

static _Noreturn void fail_undefined(Parser *parser, Symbol symbol)
{
    fail_at(symbol.offset, "use of undefined value '@%s'", symbol_spelling(parser, symbol));
}

/* Until it is defined it looks like an intrinsic that was never declared, and has no place in the module. */
static Global *new_undefined(Reader *reader, Symbol symbol, uint32_t address_space)
{
    Global *global = new_global(reader->module, GLOBAL_FUNCTION, symbol.name, VOID_TYPE, address_space);
    global->source_offset = symbol.offset;
    return global;
}

/* Only at the top level: the threads that read bodies take no lock to look a symbol up. */
static Global *add_undefined(Reader *reader, Symbol symbol, uint32_t address_space)
{
    Global *global = new_undefined(reader, symbol, address_space);
    if (symbol.name) {
        vec_cover(reader->arena, &reader->named_globals, symbol.name + 1);
        reader->named_globals.items[symbol.name] = global->value;
    } else {
        map_put(reader->arena, &reader->numbered_globals, symbol_key(symbol), global->value);
    }
    return global;
}

static Value use_undeclared_intrinsic(Parser *parser, Symbol symbol)
{
    Reader *reader = parser->reader;
    if (!text_starts_with(string_text(parser->module, symbol.name), TEXT("llvm.")))
        fail_undefined(parser, symbol);
    lock_acquire(&reader->lock);
    Global *global = as_global(parser->module, map_get(&reader->undeclared_values, symbol_key(symbol)));
    if (!global) {
        global = new_undefined(reader, symbol, 0);
        map_put(reader->arena, &reader->undeclared_values, symbol_key(symbol), global->value);
        vec_push(reader->arena, &reader->undeclared_intrinsics, global);
    }
    global->source_offset = min_unsigned(global->source_offset, symbol.offset);
    lock_release(&reader->lock);
    return global->value;
}

static Value use_global(Parser *parser, Symbol symbol, TypeId type)
{
    Reader *reader = parser->reader;
    Module *module = parser->module;
    if (!is_pointer_type(module, type))
        fail_at(symbol.offset, "a global is a pointer, but '%s' is expected", type_spelling(parser, type));
    Value value = symbol_value(reader, symbol);
    if (!value && reader->is_in_bodies) {
        value = use_undeclared_intrinsic(parser, symbol);
    } else if (!value) {
        value = add_undefined(reader, symbol, type_at(module, type)->address_space)->value;
        vec_push(reader->arena, &reader->forward_globals, symbol);
    }
    if (constant_at(module, value)->type != type)
        fail_wrong_type(parser, symbol.offset, constant_at(module, value)->type, type);
    return value;
}

Value read_global_reference(Parser *parser, TypeId type)
{
    return use_global(parser, read_symbol(parser), type);
}

Global *define_global(Parser *parser, Symbol symbol, GlobalKind kind, TypeId value_type, uint32_t address_space)
{
    Reader *reader = parser->reader;
    Module *module = parser->module;
    take_number(&symbol, &reader->next_global_number);
    Global *global = find_symbol(parser, symbol);
    if (!global)
        global = add_undefined(reader, symbol, address_space);
    else if (global->value_type != VOID_TYPE)
        fail_at(symbol.offset, "redefinition of '@%s'", symbol_spelling(parser, symbol));
    TypeId used_as = constant_at(module, global->value)->type;
    if (type_at(module, used_as)->address_space != address_space)
        fail_wrong_type(parser, global->source_offset, pointer_type(module, address_space), used_as);
    global->kind = kind;
    global->value_type = value_type;
    global->source_offset = symbol.offset;
    if (kind != GLOBAL_FUNCTION)
        global->intrinsic = NOT_INTRINSIC;
    append_global(module, global);
    return global;
}

void check_globals_defined(Parser *parser)
{
    for_each (symbol, &parser->reader->forward_globals)
        if (find_symbol(parser, *symbol)->value_type == VOID_TYPE)
            fail_undefined(parser, *symbol);
}

/* ---- Blocks ---- */

/* Numbered and named blocks differ in the lowest bit. */
static uint64_t block_key(BlockReference reference)
{
    uint64_t block =
        reference.block.name ? 2 * (uint64_t)reference.block.name : 2 * (uint64_t)reference.block.number + 1;
    return (uint64_t)reference.function->serial << 33 | block;
}

BlockReference read_block_reference(Parser *parser, TypeId type)
{
    if (!is_at_symbol(parser, TOKEN_GLOBAL))
        fail_expected(parser, "the name of a function");
    Symbol name = read_symbol(parser);
    const Global *function =
        type ? as_global(parser->module, use_global(parser, name, type)) : find_symbol(parser, name);
    if (!function)
        fail_undefined(parser, name);
    expect(parser, ',');
    if (!is_at_symbol(parser, TOKEN_LOCAL))
        fail_expected(parser, "the name of a block");
    return (BlockReference){function, read_symbol(parser)};
}

Value read_block_address(Parser *parser, TypeId type)
{
    Reader *reader = parser->reader;
    expect(parser, '(');
    BlockReference reference = read_block_reference(parser, type);
    expect(parser, ')');

    lock_acquire(&reader->lock);
    uint32_t *slot = map_slot(reader->arena, &reader->block_labels, block_key(reference));
    if (!*slot) {
        vec_push(reader->arena, &reader->block_references, reference);
        *slot = reader->block_references.count;
    }
    uint32_t label = *slot;
    size_t *first_offset = &reader->block_references.items[label - 1].block.offset;
    *first_offset = min_unsigned(*first_offset, reference.block.offset);
    lock_release(&reader->lock);

    Constant head = {.kind = CONSTANT_BLOCK_ADDRESS, .type = type, .detail = label};
    return intern_constant(parser->module, head, IDS(reference.function->value));
}

BlockId find_block(Parser *parser, BlockReference reference)
{
    Reader *reader = parser->reader;
    uint32_t index = map_get(&reader->body_indices, reference.function->value);
    if (!index)
        return NO_BLOCK;
    BodyText *text = &reader->bodies.items[index - 1];
    const Function *function = reference.function->body;
    if (!text->are_blocks_listed) {
        for_each_block (block, function) {
            BlockReference own = {reference.function, {block_at(function, block)->name, text->block_numbers[block], 0}};
            map_put(reader->arena, &reader->blocks, block_key(own), block);
        }
    }
    text->are_blocks_listed = true;
    return map_get(&reader->blocks, block_key(reference));
}

void fail_no_block(Parser *parser, BlockReference reference)
{
    fail_at(reference.block.offset, "'%%%s' is not a block of a function of that name",
            symbol_spelling(parser, reference.block));
}

static void label_blocks(Parser *parser)
{
    Reader *reader = parser->reader;
    const BlockReference *first_wrong = NULL;
    for_each (reference, &reader->block_references) {
        BlockId block = find_block(parser, *reference);
        if (block)
            block_at(reference->function->body, block)->address_label =
                (uint32_t)(reference - reader->block_references.items) + 1;
        else if (!first_wrong || reference->block.offset < first_wrong->block.offset)
            first_wrong = reference;
    }
    if (first_wrong)
        fail_no_block(parser, *first_wrong);
}

static int compare_names(const void *a, const void *b, void *module)
{
    return text_compare(global_name(module, *(Global *const *)a), global_name(module, *(Global *const *)b));
}

void finish_symbols(Parser *parser)
{
    label_blocks(parser);
    GlobalVec *undeclared = &parser->reader->undeclared_intrinsics;
    if (undeclared->count > 1)
        qsort_r(undeclared->items, undeclared->count, sizeof(Global *), compare_names, parser->module);
    for_each (global, undeclared)
        append_global(parser->module, *global);
}
