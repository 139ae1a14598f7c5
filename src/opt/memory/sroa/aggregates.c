/* Splits the loads and stores of structs and arrays into one for each scalar in them. */
#include "analysis/effects.h"
#include "opt/memory/sroa/sroa.h"

enum { MAX_AGGREGATE_MEMBERS = 64 }; /* At all depths together. */

static bool has_few_members(const Module *module, TypeId type, uint64_t *members_left)
{
    if (!is_aggregate_type(module, type))
        return true;
    uint64_t count = element_count(module, type);
    if (count > *members_left)
        return false;
    *members_left -= count;
    for (uint64_t i = 0; i < count; i++)
        if (!has_few_members(module, element_type(module, type, i), members_left))
            return false;
    return true;
}

bool is_splittable_aggregate(Module *module, TypeId type)
{
    uint64_t members_left = MAX_AGGREGATE_MEMBERS;
    return is_aggregate_type(module, type) && has_few_members(module, type, &members_left);
}

typedef struct {
    Splitter *splitter;
    Value access;
    Value path[MAX_AGGREGATE_MEMBERS + 2]; /* Room for two operands, then the indices. */
    uint32_t depth;
} MemberWalk;

/* `whole` is the value being stored, or what has been loaded so far. Returns the latter. */
static Value split_member(MemberWalk *walk, Value whole, TypeId type, uint64_t offset)
{
    Function *function = walk->splitter->function;
    Module *module = function->module;
    Builder *builder = &walk->splitter->builder;
    if (is_aggregate_type(module, type)) {
        Value *index = &walk->path[2 + walk->depth++];
        for (uint64_t i = 0; i < element_count(module, type); i++) {
            *index = int_constant(module, I32_TYPE, i);
            whole = split_member(walk, whole, element_type(module, type, i), offset + element_offset(module, type, i));
        }
        walk->depth--;
        return whole;
    }
    Value pointer = build_byte_offset(builder, GEP_INBOUNDS, accessed_pointer(function, walk->access), (int64_t)offset);
    Alignment alignment = alignment_at_offset(inst_at(function, walk->access)->alignment, offset);
    if (opcode_of(function, walk->access) == OP_STORE) {
        walk->path[1] = whole;
        Inst shape = {.opcode = OP_EXTRACTVALUE, .type = type};
        Value member = build(builder, shape, (IdSpan){walk->path + 1, walk->depth + 1}, NO_IDS);
        inherit_access_facts(function, build_store(builder, member, pointer, alignment), walk->access, false);
        return whole;
    }
    walk->path[0] = whole;
    walk->path[1] = build_load(builder, type, pointer, alignment);
    inherit_access_facts(function, walk->path[1], walk->access, false);
    Inst shape = {.opcode = OP_INSERTVALUE, .type = type_of(function, whole)};
    return build(builder, shape, (IdSpan){walk->path, walk->depth + 2}, NO_IDS);
}

static void split_access(Splitter *splitter, Value access)
{
    Function *function = splitter->function;
    MemberWalk walk = {.splitter = splitter, .access = access};
    position_before(&splitter->builder, access);
    Value whole;
    if (opcode_of(function, access) == OP_STORE) {
        whole = operand(function, access, 0);
        split_member(&walk, whole, type_of(function, whole), 0);
        erase_inst(function, access);
    } else {
        TypeId type = type_of(function, access);
        whole = split_member(&walk, poison_constant(splitter->module, type), type, 0);
        replace_and_erase(function, access, whole);
    }
    vec_push(splitter->pass->scratch, &splitter->leftovers, whole);
}

bool split_aggregate_accesses(Splitter *splitter)
{
    /* Loads go first, so that a store of what was loaded finds the members. */
    for_each (access, &splitter->aggregates)
        if (opcode_of(splitter->function, *access) == OP_LOAD)
            split_access(splitter, *access);
    for_each (access, &splitter->aggregates)
        if (opcode_of(splitter->function, *access) == OP_STORE)
            split_access(splitter, *access);
    return splitter->aggregates.count > 0;
}
