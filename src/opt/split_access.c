#include "opt/split_access.h"
#include "analysis/effects.h"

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

bool is_small_aggregate(const Module *module, TypeId type, uint64_t most_members)
{
    return is_aggregate_type(module, type) && has_few_members(module, type, &most_members);
}

void inherit_piece_facts(Function *function, Value piece, Value whole)
{
    uint64_t kinds = ATTACHMENT_BIT(ATTACH_ALIAS_SCOPE) | ATTACHMENT_BIT(ATTACH_NOALIAS) |
                     ATTACHMENT_BIT(ATTACH_ACCESS_GROUP) | ATTACHMENT_BIT(ATTACH_PARALLEL_LOOP_ACCESS) |
                     ATTACHMENT_BIT(ATTACH_TBAA);
    if (attachments_of(function, whole))
        set_attachments(function, piece, attachments_only(function->module, attachments_of(function, whole), kinds));
}

typedef struct {
    Builder *builder;
    Value access;
    Value path[MAX_SPLIT_MEMBERS + 2]; /* Room for two operands, then the indices. */
    uint32_t depth;
} MemberWalk;

static Value insert_member(MemberWalk *walk, Value whole, Value member)
{
    if (!walk->depth)
        return member;
    walk->path[0] = whole;
    walk->path[1] = member;
    Inst shape = {.opcode = OP_INSERTVALUE, .type = type_of(walk->builder->function, whole)};
    return build(walk->builder, shape, (IdSpan){walk->path, walk->depth + 2}, NO_IDS);
}

/* `whole` is the value being stored, or what has been loaded so far. Returns the latter. */
static Value split_member(MemberWalk *walk, Value whole, TypeId type, uint64_t offset)
{
    Builder *builder = walk->builder;
    Function *function = builder->function;
    Module *module = function->module;
    bool is_store = opcode_of(function, walk->access) == OP_STORE;
    if (is_aggregate_type(module, type)) {
        /* An empty member has no bytes to load, but must not stay poison. */
        if (!element_count(module, type) && !is_store)
            return insert_member(walk, whole, zero_constant(module, type));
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
    if (is_store) {
        walk->path[1] = whole;
        Inst shape = {.opcode = OP_EXTRACTVALUE, .type = type};
        Value member = build(builder, shape, (IdSpan){walk->path + 1, walk->depth + 1}, NO_IDS);
        inherit_piece_facts(function, build_store(builder, member, pointer, alignment), walk->access);
        return whole;
    }
    Value member = build_load(builder, type, pointer, alignment);
    inherit_piece_facts(function, member, walk->access);
    return insert_member(walk, whole, member);
}

Value build_member_accesses(Builder *builder, Value access)
{
    Function *function = builder->function;
    TypeId type = accessed_type(function, access);
    Value whole = opcode_of(function, access) == OP_STORE ? operand(function, access, 0)
                                                          : poison_constant(function->module, type);
    return split_member(&(MemberWalk){builder, .access = access}, whole, type, 0);
}
