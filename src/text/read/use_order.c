/* uselistorder directives. hone keeps no order of uses, so they are checked and dropped. */
#include "support/bitset.h"
#include "text/read/body.h"

/* Gives the count of the indexes, which must be a permutation that changes something. */
static uint32_t read_indexes(Parser *parser)
{
    expect(parser, ',');
    size_t offset = parser->token.offset;
    uint32_t base = parser->ids.count;
    expect(parser, '{');
    for_each_listed (parser, '}')
        push_id(parser, (uint32_t)read_unsigned(parser, 32));
    IdSpan indexes = pop_ids(parser, base);
    BitSet seen = bitset_new(parser->scratch, indexes.count);
    bool is_changed = false;
    for (uint32_t i = 0; i < indexes.count; i++) {
        if (indexes.items[i] >= indexes.count || !bitset_add(&seen, indexes.items[i]))
            fail_at(offset, "these indexes must be the numbers from 0 to %u, each once", indexes.count - 1);
        is_changed |= indexes.items[i] != i;
    }
    if (!is_changed)
        fail_at(offset, "these indexes must change the order");
    return indexes.count;
}

void read_use_order(Parser *parser)
{
    Reader *reader = parser->reader;
    Body *body = parser->body;
    UseOrder order = {.offset = parser->token.offset};
    expect_word(parser, "uselistorder");
    bool is_block = body && accept_word(parser, "label");
    order.value = is_block ? read_block_name(parser) : body ? read_typed_value(parser) : read_typed_constant(parser);
    order.use_count = read_indexes(parser);
    if (!body)
        vec_push(reader->arena, &reader->use_orders, order);
    else if (is_block)
        vec_push(parser->arena, &body->block_use_orders, order);
    else if (is_local(order.value))
        vec_push(parser->arena, &body->use_orders, order);
}

void read_block_use_order(Parser *parser)
{
    UseOrder order = {.offset = parser->token.offset};
    advance(parser);
    order.block = read_block_reference(parser, NO_TYPE);
    if (!order.block.block.name)
        fail_at(order.block.block.offset, "uselistorder_bb takes a block by its name");
    order.use_count = read_indexes(parser);
    vec_push(parser->reader->arena, &parser->reader->use_orders, order);
}

static void check_count(const UseOrder *order, uint32_t use_count)
{
    if (order->use_count != use_count)
        fail_at(order->offset, "this orders %u uses, but there are %u", order->use_count, use_count);
}

/* A blockaddress is one more use, and other bodies may hold one. */
static void check_block(const UseOrder *order, const Function *function, BlockId block)
{
    uint32_t edge_count = predecessors_of(function, block).count;
    check_count(order, edge_count + (order->use_count == edge_count + 1));
}

void check_local_use_orders(Parser *parser, const Function *function)
{
    const Body *body = parser->body;
    for_each (order, &body->block_use_orders)
        check_block(order, function, order->value);
    if (body->use_orders.count == 0)
        return;
    uint32_t *counts = arena_zeroed(parser->scratch, function->value_count, sizeof *counts);
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        IdSpan operands = opcode_of(function, inst) == OP_AS_METADATA ? NO_IDS : operands_of(function, inst);
        for_each (operand, &operands)
            counts[is_local(*operand) ? *operand : NO_VALUE]++;
    }
    for_each (order, &body->use_orders)
        check_count(order, counts[order->value]);
}

static void count_uses(uint32_t *counts, IdSpan operands)
{
    for_each (operand, &operands)
        if (is_constant(*operand))
            counts[*operand & ~CONSTANT_TAG]++;
}

/* By the index of each constant. */
static const uint32_t *count_constant_uses(Parser *parser)
{
    Module *module = parser->module;
    uint32_t constant_count = interner_count(&module->constants);
    uint32_t *counts = arena_zeroed(parser->scratch, constant_count, sizeof *counts);
    for (uint32_t i = 1; i < constant_count; i++) {
        const Constant *constant = constant_at(module, CONSTANT_TAG | i);
        if (constant->kind != CONSTANT_BLOCK_ADDRESS)
            count_uses(counts, constant_operands(constant));
    }
    for_each (entry, &module->globals) {
        const Global *global = *entry;
        count_uses(counts, IDS(global->initializer, global->personality, global->prefix, global->prologue));
        const Function *function = global->body;
        for (Value inst = 1; function && inst < function->value_count; inst++)
            if (opcode_of(function, inst) != OP_AS_METADATA)
                count_uses(counts, operands_of(function, inst));
    }
    return counts;
}

/* Uses are counted for the whole module, so a directive that some global follows may order fewer. */
void check_use_orders(Parser *parser)
{
    Module *module = parser->module;
    Reader *reader = parser->reader;
    if (reader->use_orders.count == 0)
        return;
    const uint32_t *counts = count_constant_uses(parser);
    size_t last_global = module->globals.count ? vec_last(&module->globals)->source_offset : 0;
    for_each (order, &reader->use_orders) {
        if (order->block.function) {
            BlockId block = find_block(parser, order->block);
            if (!block)
                fail_no_block(parser, order->block);
            check_block(order, order->block.function->body, block);
        } else if (as_global(module, order->value)) {
            uint32_t count = counts[order->value & ~CONSTANT_TAG];
            check_count(order, order->offset > last_global ? count : (uint32_t)min_unsigned(count, order->use_count));
        }
    }
}
