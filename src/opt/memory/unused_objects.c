/* Both transforms list all the uses of an object, through its offsets, and give up at the first that they do not know.
 */
#include "opt/memory/unused_objects.h"
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "ir/block_write.h"
#include "opt/rewrite.h"

enum { MAX_USES = 4096 };

typedef bool UseTest(const Function *function, Value object, Value user, uint32_t index);

static bool is_derived_pointer(const Function *function, Value user)
{
    Opcode opcode = opcode_of(function, user);
    Intrinsic intrinsic = intrinsic_of(function, user);
    return (opcode == OP_GEP && !is_vector_type(function->module, type_of(function, user))) ||
           intrinsic == INTRINSIC_LAUNDER_INVARIANT_GROUP || intrinsic == INTRINSIC_STRIP_INVARIANT_GROUP;
}

/* Each user comes after the pointer that it uses. */
static bool list_users(Function *function, Arena *scratch, Value object, UseTest *is_accepted, IdVec *users)
{
    Value pointer = object;
    for (uint32_t next = 0; pointer;) {
        for_each_use (use, function, pointer) {
            Value user = user_of(function, use);
            if (users->count >= work_limit(function->module, MAX_USES) ||
                !(is_derived_pointer(function, user) ||
                  is_accepted(function, object, user, operand_index(function, use))))
                return false;
            vec_push(scratch, users, user);
        }
        for (pointer = NO_VALUE; !pointer && next < users->count; next++)
            if (is_derived_pointer(function, users->items[next]))
                pointer = users->items[next];
    }
    return true;
}

/* ---- Objects that are never read ---- */

/* An allocation that is not made cannot fail, unless it was bound to. */
static bool is_null_test(const Function *function, Value object, Value compare, uint32_t index)
{
    return is_equality_predicate(inst_at(function, compare)->predicate) &&
           operand(function, compare, index) == object &&
           is_zero(function->module, operand(function, compare, !index)) &&
           !null_is_valid(function, type_of(function, object)) &&
           !(allocation_kind(function, object) & ALLOC_ALIGNED && library_call(function, object) == LIB_ALIGNED_ALLOC);
}

static bool does_not_read(const Function *function, Value object, Value user, uint32_t index)
{
    const Inst *inst = inst_at(function, user);
    BlockWrite write;
    if (inst->opcode == OP_STORE)
        return index == 1 && !(inst->flags & FLAG_VOLATILE) && inst->ordering <= ORDERING_MONOTONIC;
    if (inst->opcode == OP_ICMP)
        return is_null_test(function, object, user, index);
    if (inst->opcode != OP_CALL || inst->tail_kind == TAIL_MUST)
        return false;
    if (match_block_write(function, user, &write))
        return index == BLOCK_TARGET && !write.is_volatile;
    if (is_lifetime_marker(function, user))
        return true;
    return opcode_of(function, object) != OP_ALLOCA && use_count(function, user) == 0 &&
           freed_pointer(function, user) == object &&
           text_equal(allocation_family(function, user), allocation_family(function, object));
}

bool remove_if_unread(Function *function, Arena *scratch, Value object)
{
    const Inst *inst = inst_at(function, object);
    if (inst->opcode != OP_ALLOCA && (inst->opcode != OP_CALL || !is_removable_allocation(function, object)))
        return false;
    ArenaMark mark = arena_mark(scratch);
    IdVec users = {0};
    bool is_unread = list_users(function, scratch, object, does_not_read, &users);
    while (is_unread && users.count) {
        Value user = vec_pop(&users);
        if (opcode_of(function, user) == OP_ICMP)
            replace_all_uses(function, user, inst_at(function, user)->predicate == ICMP_EQ ? FALSE_VALUE : TRUE_VALUE);
        if (opcode_of(function, user) != OP_ERASED)
            erase_with_dead_operands(function, scratch, user);
    }
    if (is_unread && opcode_of(function, object) != OP_ERASED)
        erase_with_dead_operands(function, scratch, object);
    arena_release(scratch, mark);
    return is_unread;
}

/* ---- Copies of constants ---- */

static bool reads_or_copies_in(const Function *function, Value object, Value user, uint32_t index)
{
    BlockWrite write;
    if (opcode_of(function, user) == OP_LOAD)
        return is_simple_access(inst_at(function, user));
    if (match_block_write(function, user, &write) && index == BLOCK_TARGET)
        return !write.is_volatile && write.target == object && write.source && is_constant(write.source);
    return is_call(function, user) &&
           (is_lifetime_marker(function, user) || (index < call_arguments(function, user).count &&
                                                   !(call_operand_access(function, user, index) & ACCESS_WRITE) &&
                                                   call_operand_captures(function, user, index) == CAPTURES_NONE &&
                                                   !call_has(function, user, (AttributePlace)index, ATTR_INALLOCA)));
}

static bool can_stand_for(const Function *function, Value constant, Value alloca)
{
    const Global *global = as_global(function->module, underlying_object(function, constant));
    uint64_t size;
    return global && global->is_constant && !global->thread_local_mode &&
           type_of(function, constant) == type_of(function, alloca) && alloca_size(function, alloca, &size) &&
           dereferenceable_bytes(function, constant) >= size &&
           known_alignment(function, constant) >= inst_at(function, alloca)->alignment;
}

static Value only_copy_into(const Function *function, Value alloca, IdSpan users)
{
    Value copy = NO_VALUE;
    for_each (user, &users) {
        if (!is_block_write_intrinsic(intrinsic_of(function, *user)) ||
            operand(function, *user, BLOCK_TARGET) != alloca)
            continue;
        if (copy)
            return NO_VALUE;
        copy = *user;
    }
    return copy;
}

bool replace_copy_of_constant(Function *function, Arena *scratch, Value alloca)
{
    ArenaMark mark = arena_mark(scratch);
    IdVec users = {0};
    Value copy = list_users(function, scratch, alloca, reads_or_copies_in, &users)
                     ? only_copy_into(function, alloca, SPAN_OF(&users))
                     : NO_VALUE;
    bool replaces = copy && can_stand_for(function, operand(function, copy, BLOCK_SOURCE), alloca);
    if (replaces) {
        for_each (user, &users)
            if (is_lifetime_marker(function, *user))
                erase_inst(function, *user);
        replace_and_erase(function, alloca, operand(function, copy, BLOCK_SOURCE));
        erase_inst(function, copy);
    }
    arena_release(scratch, mark);
    return replaces;
}
