/* Loads and stores of aggregates go member by member. A bulky aggregate lives in the frame instead: its value is a
 * load from a temporary, its home, and whatever can work on the home does, so that the load mostly dies unused. */
#include "analysis/effects.h"
#include "codegen/legalize/steps.h"
#include "ir/block_write.h"

enum { MOST_SPLIT_BYTES = 256 };

bool is_bulky_type(Module *module, TypeId type)
{
    return is_aggregate_type(module, type) && allocation_size(module, type) > MOST_SPLIT_BYTES;
}

/* ---- By members ---- */

static Value load_members(Legalizer *legalizer, Value load)
{
    TypeId type = value_type(legalizer, load);
    Parts parts = parts_of_type(legalizer->compilation, type);
    Value *values = arena_array(legalizer->scratch, parts.count, sizeof *values), member = NO_VALUE;
    for (uint32_t i = 0; i < parts.count; i++) {
        Part part = parts.items[i];
        if (part.piece == 0)
            member = load_piece(legalizer, load, part.original, part.offset);
        values[i] = get_part(legalizer, member, part.piece);
    }
    return join_parts(legalizer, type, (IdSpan){values, parts.count});
}

static Value store_members(Legalizer *legalizer, Value store)
{
    Value whole = input(legalizer, store, 0);
    Parts parts = parts_of_type(legalizer->compilation, value_type(legalizer, whole));
    IdSpan values = get_parts(legalizer, whole);
    for (uint32_t i = 0, count; i < parts.count; i += count) {
        Part part = parts.items[i];
        count = parts_of_type(legalizer->compilation, part.original).count;
        store_piece(legalizer, store, join_parts(legalizer, part.original, (IdSpan){values.items + i, count}),
                    part.offset);
    }
    return LOWERED;
}

/* ---- In the frame ---- */

static Value size_of(Legalizer *legalizer, TypeId type)
{
    return int_constant(legalizer->module, I64_TYPE, allocation_size(legalizer->module, type));
}

static Value value_in_home(Legalizer *legalizer, TypeId type, Value home)
{
    Value load = build_load(&legalizer->builder, type, home, type_layout(legalizer->module, type)->abi);
    map_put(legalizer->scratch, &legalizer->homes, load, home);
    vec_push(legalizer->scratch, &legalizer->bulky_loads, load);
    return load;
}

/* `access` says whether it is volatile. */
static void write_block(Legalizer *legalizer, Value access, Intrinsic intrinsic, Value target, Value source)
{
    Alignment unaligned = alignment_from_bytes(1);
    Value size = size_of(legalizer, accessed_type(legalizer->function, access));
    Value write = build_block_write(&legalizer->builder, intrinsic, target, unaligned, source, unaligned, size);
    if (has_flags(legalizer->function, access, FLAG_VOLATILE))
        set_operand(legalizer->function, write, BLOCK_IS_VOLATILE, TRUE_VALUE);
}

static Value load_bulky(Legalizer *legalizer, Value load)
{
    if (map_get(&legalizer->homes, load))
        return load;
    Value home = temporary_for(legalizer, value_type(legalizer, load));
    write_block(legalizer, load, INTRINSIC_MEMCPY, home, input(legalizer, load, 0));
    return value_in_home(legalizer, value_type(legalizer, load), home);
}

static Value store_bulky(Legalizer *legalizer, Value store)
{
    Module *module = legalizer->module;
    Value whole = input(legalizer, store, 0), home = map_get(&legalizer->homes, whole);
    if (home)
        write_block(legalizer, store, INTRINSIC_MEMCPY, input(legalizer, store, 1), home);
    else if (is_zero(module, whole))
        write_block(legalizer, store, INTRINSIC_MEMSET, input(legalizer, store, 1), zero_constant(module, I8_TYPE));
    else if (!is_undef_or_poison(module, whole))
        store_members(legalizer, store);
    return LOWERED;
}

static Value member_address(Legalizer *legalizer, Value inst, uint32_t first_index, Value home)
{
    TypeId type = value_type(legalizer, input(legalizer, inst, 0));
    uint64_t offset = 0;
    for (uint32_t i = first_index; i < operands_of(legalizer->function, inst).count; i++) {
        offset += element_offset(legalizer->module, type, immediate_input(legalizer, inst, i));
        type = element_type(legalizer->module, type, immediate_input(legalizer, inst, i));
    }
    return build_byte_offset(&legalizer->builder, 0, home, (int64_t)offset);
}

static Value extract_from_bulky(Legalizer *legalizer, Value inst)
{
    Value home = map_get(&legalizer->homes, input(legalizer, inst, 0));
    if (!home)
        return inst;
    return build_load(&legalizer->builder, value_type(legalizer, inst), member_address(legalizer, inst, 1, home),
                      alignment_from_bytes(1));
}

/* The home is taken over if nothing else can see the old value. Readers that are lowered already have left their
 * loads behind, but those may stand after `inst`, so only a home that no other has read will do. */
static bool may_take_home(Legalizer *legalizer, Value inst, Value old)
{
    const Function *function = legalizer->function;
    return map_get(&legalizer->homes, old) && has_one_use(function, old) &&
           block_of(function, old) == block_of(function, inst) && !map_get(&legalizer->homes, key_pair(1, old));
}

static Value insert_into_bulky(Legalizer *legalizer, Value inst)
{
    Value old = input(legalizer, inst, 0), home = map_get(&legalizer->homes, old);
    TypeId type = value_type(legalizer, inst);
    Alignment unaligned = alignment_from_bytes(1);
    if (!may_take_home(legalizer, inst, old)) {
        home = temporary_for(legalizer, type);
        build_store(&legalizer->builder, old, home, unaligned);
    }
    build_store(&legalizer->builder, input(legalizer, inst, 1), member_address(legalizer, inst, 2, home), unaligned);
    return value_in_home(legalizer, type, home);
}

Value lower_aggregate_access(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value whole = opcode == OP_LOAD ? inst : input(legalizer, inst, 0);
    if (!is_bulky_type(legalizer->module, value_type(legalizer, whole)))
        return opcode == OP_LOAD    ? load_members(legalizer, inst)
               : opcode == OP_STORE ? store_members(legalizer, inst)
                                    : inst;
    if (opcode == OP_LOAD)
        return load_bulky(legalizer, inst);
    if (opcode == OP_INSERTVALUE)
        return insert_into_bulky(legalizer, inst);
    map_put(legalizer->scratch, &legalizer->homes, key_pair(1, whole), true);
    return opcode == OP_STORE ? store_bulky(legalizer, inst) : extract_from_bulky(legalizer, inst);
}

void split_bulky_loads(Legalizer *legalizer)
{
    Function *function = legalizer->function;
    while (legalizer->bulky_loads.count) {
        Value load = vec_pop(&legalizer->bulky_loads);
        if (opcode_of(function, load) == OP_ERASED || use_count(function, load) == 0)
            continue;
        position_before(&legalizer->builder, load);
        replace_and_erase(function, load, load_members(legalizer, load));
    }
}
