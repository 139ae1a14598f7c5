/* Follows the address of an alloca to all its uses, and notes which bytes each one touches. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/memory/promote.h"
#include "opt/memory/reinterpret.h"
#include "opt/memory/sroa/sroa.h"

enum { MAX_WEB_POINTERS = 64, MAX_WEB_USES = 256 };

bool is_constant_step(const Function *function, Value user, uint32_t index, int64_t *step)
{
    *step = 0;
    if (index != 0 || !is_pointer_type(function->module, type_of(function, user)))
        return false;
    GepView gep;
    if (match_gep(function, user, &gep))
        return gep_constant_offset(function->module, &gep, step);
    return opcode_of(function, user) == OP_BITCAST || opcode_of(function, user) == OP_ADDRSPACECAST;
}

uint32_t find_chosen_index(const Function *function, Value gep)
{
    IdSpan operands = operands_of(function, gep);
    uint32_t chosen = 0;
    uint64_t bits;
    for (uint32_t i = 1; i < operands.count; i++) {
        if (match_int(function->module, operands.items[i], &bits))
            continue;
        bool is_bit = opcode_of(function, operands.items[i]) == OP_ZEXT &&
                      type_of(function, operand(function, operands.items[i], 0)) == I1_TYPE &&
                      integer_width(function->module, type_of(function, operands.items[i])) <= 64;
        if (chosen || !(is_bit || is_merge(function, operands.items[i])))
            return 0;
        chosen = i;
        IdSpan choices = operands_of(function, operands.items[i]);
        for (uint32_t choice = opcode_of(function, operands.items[i]) != OP_PHI; choice < choices.count; choice++)
            if (!match_int(function->module, choices.items[choice], &bits))
                return 0;
    }
    return chosen;
}

bool find_chosen_step(const Splitter *splitter, Value gep, uint32_t index, Value choice, int64_t *step)
{
    GepView view;
    match_gep(splitter->function, gep, &view);
    view.operands = span_copy(splitter->pass->scratch, view.operands);
    ((Value *)view.operands.items)[index] = choice;
    return gep_constant_offset(splitter->module, &view, step);
}

static int64_t wrapping_sum(const Splitter *splitter, Value pointer, int64_t offset, int64_t step)
{
    uint32_t bits = layout_of_pointer(splitter->module, type_of(splitter->function, pointer))->index_bits;
    return sign_extend((uint64_t)offset + (uint64_t)step, (uint32_t)min_unsigned(bits, 64));
}

/* What reaches past the end of the alloca is undefined, and is left out. */
static void add_slice(Splitter *splitter, Slice slice, int64_t offset, uint64_t size)
{
    slice.begin = (uint64_t)offset;
    slice.end = slice.begin + min_unsigned(size, splitter->size - slice.begin);
    vec_push(splitter->pass->scratch, &splitter->slices, slice);
}

static bool is_outside(const Splitter *splitter, int64_t offset)
{
    return (uint64_t)offset >= splitter->size;
}

static bool visit_access(Splitter *splitter, Value access, uint32_t index, int64_t offset)
{
    Module *module = splitter->module;
    const Inst *inst = inst_at(splitter->function, access);
    TypeId type = accessed_type(splitter->function, access);
    bool is_volatile = inst->flags & FLAG_VOLATILE;
    if (index != (inst->opcode == OP_STORE) || !has_fixed_size(module, type))
        return false;
    uint64_t size = store_size(module, type);
    if (size == 0 || is_outside(splitter, offset)) {
        vec_push(splitter->pass->scratch, &splitter->useless, access);
        return !is_volatile;
    }
    if (!is_volatile && is_small_aggregate(module, type, MAX_SPLIT_MEMBERS))
        vec_push(splitter->pass->scratch, &splitter->aggregates, access);
    bool overhangs = size > splitter->size - (uint64_t)offset;
    bool is_pinned = is_volatile || (overhangs && !(is_integer_type(module, type) && holds_any_bytes(module, type)));
    SliceKind kind = is_pinned ? SLICE_PINNED : inst->opcode == OP_STORE ? SLICE_STORE : SLICE_LOAD;
    Slice slice = {.user = access, .operand = index, .type = type, .alignment = inst->alignment, .kind = kind};
    add_slice(splitter, slice, offset, size);
    return true;
}

static bool visit_block_write(Splitter *splitter, Value call, uint32_t index, int64_t offset, const BlockWrite *write)
{
    if (index > BLOCK_SOURCE)
        return false;
    if ((write->has_size && write->size == 0) || is_outside(splitter, offset)) {
        vec_push(splitter->pass->scratch, &splitter->useless, call);
        return !write->is_volatile;
    }
    SliceKind kind = write->byte ? SLICE_FILL : index == BLOCK_TARGET ? SLICE_COPY_IN : SLICE_COPY_OUT;
    Slice slice = {
        .user = call, .operand = index, .kind = write->is_volatile || !write->has_size ? SLICE_PINNED : kind};
    add_slice(splitter, slice, offset, write->has_size ? write->size : UINT64_MAX);
    return true;
}

/* ---- Through phis and selects ---- */

static bool add_to_web(Splitter *splitter, Value pointer, int64_t offset)
{
    for_each (known, &splitter->web)
        if (known->pointer == pointer)
            return known->offset == offset;
    vec_push(splitter->pass->scratch, &splitter->web, (Address){pointer, offset});
    return splitter->web.count <= work_limit(splitter->module, MAX_WEB_POINTERS) && offset >= 0 && offset <= INT32_MAX;
}

/* Widens `reach`, whose end counts from the merge, to hold what a use of a pointer in the web touches. */
static bool visit_web_use(Splitter *splitter, Use use, int64_t offset, Slice *reach)
{
    const Function *function = splitter->function;
    Value user = user_of(function, use);
    uint32_t index = operand_index(function, use);
    Opcode opcode = opcode_of(function, user);
    int64_t step;
    if (is_merge(function, user))
        return add_to_web(splitter, user, offset);
    if (is_constant_step(function, user, index, &step))
        return step >= 0 && add_to_web(splitter, user, wrapping_sum(splitter, user, offset, step));
    if ((opcode != OP_LOAD && opcode != OP_STORE) || index != (opcode == OP_STORE) ||
        !has_fixed_size(splitter->module, accessed_type(function, user)))
        return false;
    uint64_t size = max_unsigned(store_size(splitter->module, accessed_type(function, user)), 1);
    reach->end = max_unsigned(reach->end, (uint64_t)offset + size);
    reach->alignment = (Alignment)max_unsigned(reach->alignment, inst_at(function, user)->alignment);
    return true;
}

static bool visit_merge(Splitter *splitter, Value merge, uint32_t index, int64_t offset)
{
    Function *function = splitter->function;
    Slice reach = {.user = merge, .operand = index, .kind = SLICE_PINNED};
    uint32_t uses_left = work_limit(splitter->module, MAX_WEB_USES);
    vec_push(splitter->pass->scratch, &splitter->merges, merge);
    splitter->web.count = 0;
    if (!add_to_web(splitter, merge, 0))
        return false;
    for (uint32_t i = 0; i < splitter->web.count; i++) {
        Address address = splitter->web.items[i];
        for_each_use (use, function, address.pointer)
            if (uses_left-- == 0 || !visit_web_use(splitter, use, address.offset, &reach))
                return false;
    }
    if (reach.end == 0) {
        for_each (address, &splitter->web)
            vec_push(splitter->pass->scratch, &splitter->unused_pointers, address->pointer);
        return true;
    }
    if (offset < 0)
        return false;
    if (is_outside(splitter, offset)) {
        /* Nothing may be accessed by this way, so any pointer will do. */
        vec_push(splitter->pass->scratch, &splitter->unused_entries, inst_at(function, merge)->first_operand + index);
        return true;
    }
    for_each (address, &splitter->web)
        if (address->pointer != merge && is_merge(function, address->pointer))
            vec_push(splitter->pass->scratch, &splitter->merges, address->pointer);
    add_slice(splitter, reach, offset, reach.end);
    return true;
}

/* ---- The walk ---- */

static bool visit_call(Splitter *splitter, Value call, uint32_t index, int64_t offset)
{
    const Function *function = splitter->function;
    Arena *scratch = splitter->pass->scratch;
    Intrinsic intrinsic = intrinsic_of(function, call);
    BlockWrite write;
    if (match_block_write(function, call, &write))
        return visit_block_write(splitter, call, index, offset, &write);
    if (is_lifetime_marker(function, call)) {
        vec_push(scratch, &splitter->markers, call);
    } else if (is_assumed_about(function, call, index)) {
        vec_push(scratch, &splitter->useless, call);
    } else if (intrinsic == INTRINSIC_LAUNDER_INVARIANT_GROUP || intrinsic == INTRINSIC_STRIP_INVARIANT_GROUP) {
        vec_push(scratch, &splitter->addresses, (Address){call, offset});
        splitter->is_laundered = true;
    } else {
        /* A copy that may only be read through does no harm, nor does the bare address. */
        uint32_t writable = CAPTURES_PROVENANCE & ~CAPTURES_READ_PROVENANCE;
        splitter->is_read_elsewhere = true;
        return index < call_arguments(function, call).count &&
               !(call_operand_access(function, call, index) & ACCESS_WRITE) &&
               !(call_operand_captures(function, call, index) & (writable | writable << CAPTURES_OTHER_SHIFT));
    }
    return true;
}

static bool visit_use(Splitter *splitter, Use use, int64_t offset)
{
    const Function *function = splitter->function;
    Value user = user_of(function, use);
    uint32_t index = operand_index(function, use);
    Opcode opcode = opcode_of(function, user);
    int64_t step;
    if (opcode == OP_LOAD || opcode == OP_STORE)
        return visit_access(splitter, user, index, offset);
    if (is_call_opcode(opcode))
        return visit_call(splitter, user, index, offset);
    if (is_merge(function, user))
        return visit_merge(splitter, user, index, offset);
    if (is_constant_step(function, user, index, &step)) {
        vec_push(splitter->pass->scratch, &splitter->addresses,
                 (Address){user, wrapping_sum(splitter, user, offset, step)});
        return true;
    }
    bool is_plain_gep = opcode == OP_GEP && type_of(function, user) == type_of(function, splitter->alloca);
    uint32_t chosen = is_plain_gep ? find_chosen_index(function, user) : 0;
    /* If 1 gives a constant step, so does any choice. */
    if (!chosen || !find_chosen_step(splitter, user, chosen, int_constant(splitter->module, I64_TYPE, 1), &step))
        return false;
    vec_push(splitter->pass->scratch, &splitter->chosen_addresses, (Address){user, offset});
    return true;
}

const Address *find_address(const Splitter *splitter, Value pointer)
{
    uint32_t index = pointer < splitter->address_indices.count ? splitter->address_indices.items[pointer] : NOT_FOUND;
    bool is_listed = index < splitter->addresses.count && splitter->addresses.items[index].pointer == pointer;
    return is_listed ? &splitter->addresses.items[index] : NULL;
}

/* A copy from one part of the alloca to another cannot be split, for the parts are about to change. */
static void pin_inner_copy(Splitter *splitter, Slice *slice)
{
    const Function *function = splitter->function;
    if (!is_call(function, slice->user))
        return;
    const Address *other = find_address(splitter, operand(function, slice->user, !slice->operand));
    if (other && is_outside(splitter, other->offset) && slice->kind != SLICE_PINNED)
        return; /* The copy is useless. */
    if (other && (uint64_t)other->offset == slice->begin && slice->kind != SLICE_PINNED)
        vec_push(splitter->pass->scratch, &splitter->useless, slice->user);
    else if (other)
        slice->kind = SLICE_PINNED;
    if (slice->kind == SLICE_PINNED)
        slice->alignment = block_write_alignment(function, slice->user, slice->operand);
}

bool find_slices(Splitter *splitter)
{
    splitter->is_read_elsewhere = splitter->is_laundered = false;
    splitter->addresses.count = splitter->slices.count = splitter->markers.count = splitter->useless.count = 0;
    splitter->aggregates.count = splitter->merges.count = 0;
    splitter->chosen_addresses.count = splitter->unused_entries.count = splitter->unused_pointers.count = 0;
    vec_cover(splitter->pass->scratch, &splitter->address_indices, splitter->function->value_count);
    vec_push(splitter->pass->scratch, &splitter->addresses, (Address){splitter->alloca, 0});
    for (uint32_t i = 0; i < splitter->addresses.count; i++) {
        Address address = splitter->addresses.items[i];
        splitter->address_indices.items[address.pointer] = i;
        for_each_use (use, splitter->function, address.pointer)
            if (!visit_use(splitter, use, address.offset))
                return false;
    }
    for_each (slice, &splitter->slices)
        pin_inner_copy(splitter, slice);
    return true;
}
