#include "analysis/references.h"
#include "ir/call.h"
#include "ir/prefetch.h"

typedef struct {
    const Module *module;
    Arena *arena;
    References found;
    Map seen; /* The constants that took long to look through. */
    uint64_t visit_count;
    Value inst;
    uint32_t operand_index;
} Collector;

/* The rows of a table tend to point into the same few globals. */
static bool was_just_found(const Collector *collector, const Global *global)
{
    enum { LOOK_BACK = 4 };
    for (uint32_t i = collector->found.count; i > 0 && i + LOOK_BACK > collector->found.count; i--)
        if (collector->found.items[i - 1].target == global && !collector->found.items[i - 1].inst)
            return true;
    return false;
}

static void collect_constant(Collector *collector, Value value)
{
    enum { MOST_VISITS_REPEATED = 32 };
    uint64_t first_visit = collector->visit_count++;
    if (!is_constant(value))
        return;
    const Constant *constant = constant_at(collector->module, value);
    if (constant->kind == CONSTANT_GLOBAL && (collector->inst || !was_just_found(collector, constant->global)))
        vec_push(collector->arena, &collector->found,
                 (Reference){constant->global, collector->inst, collector->operand_index, false});
    if (constant->operand_count == 0 || map_get(&collector->seen, value))
        return;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        prefetch_table(collector->module, constant_operands(constant), i);
        collect_constant(collector, constant->operands[i]);
    }
    /* An address counts each time. Only its first operand can be another, so that cannot multiply the work. */
    bool is_address =
        constant->kind == CONSTANT_EXPRESSION && (constant->opcode == OP_GEP || constant->opcode == OP_ADDRSPACECAST);
    if (!is_address && collector->visit_count - first_visit > MOST_VISITS_REPEATED)
        map_put(collector->arena, &collector->seen, value, true);
}

/* Narrows `uses` down to the slots from `first` to `end` that may name a global, with no branch on what they hold. */
static uint32_t find_addresses(const Function *function, Use first, Use end, Use *uses)
{
    uint32_t constant_count = 0, count = 0;
    for (Use use = first; use < end; use++) {
        uses[constant_count] = use;
        constant_count += is_constant(function->operands[use]);
    }
    for (uint32_t i = 0; i < constant_count; i++) {
        const Constant *constant = constant_at(function->module, function->operands[uses[i]]);
        uses[count] = uses[i];
        count += (constant->kind == CONSTANT_GLOBAL) | (constant->operand_count != 0);
    }
    return count;
}

static void collect_body(Collector *collector, const Function *function)
{
    enum { BATCH = 256 };
    assert(!function->is_edited);
    Value inst = function->argument_count + 1;
    for (Use first = 1, uses[BATCH]; first < function->operand_count; first += BATCH) {
        uint32_t count =
            find_addresses(function, first, (Use)min_unsigned(first + BATCH, function->operand_count), uses);
        for (const Use *use = uses; use < uses + count; use++) {
            while (inst + 1 < function->value_count && inst_at(function, inst + 1)->first_operand <= *use)
                inst++;
            const Inst *user = inst_at(function, inst);
            collector->inst = inst;
            collector->operand_index = *use - user->first_operand;
            if (!user->block || collector->operand_index >= user->operand_count)
                continue;
            collect_constant(collector, function->operands[*use]);
            if (collector->operand_index + 1 == user->operand_count && is_call(function, inst) &&
                called_function(function, inst))
                vec_last(&collector->found).is_call = true;
        }
    }
}

/* These attachments tell the linker what to keep, so unlike other metadata they count. */
static void collect_attachments(Collector *collector, AttachmentsId list)
{
    Attachments attachments = attachments_at(collector->module, list);
    for_each (attachment, &attachments)
        if (attachment->kind == ATTACH_ASSOCIATED || attachment->kind == ATTACH_IMPLICIT_REF)
            collect_constant(
                collector, metadata_value(collector->module, metadata_operand(collector->module, attachment->node, 0)));
}

References list_references(const Module *module, const Global *global, Arena *arena)
{
    Collector collector = {.module = module, .arena = arena};
    Value fields[] = {global->initializer, global->personality, global->prefix, global->prologue};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        collect_constant(&collector, fields[i]);
    collect_attachments(&collector, global->attachments);
    if (global->body)
        collect_body(&collector, global->body);
    return collector.found;
}

References list_constant_references(const Module *module, Value constant, Arena *arena)
{
    Collector collector = {.module = module, .arena = arena};
    collect_constant(&collector, constant);
    return collector.found;
}
