/* Loads, stores, updates in place and atomic operations. The processor keeps loads in order and stores in order, so
 * only a sequentially consistent store or fence needs an instruction of its own. */
#include "analysis/effects.h"
#include "target/x86/select/internal.h"

enum { UPDATE_SEARCH_LIMIT = 4 };

/* The load whose bytes, from `offset` on, are the value; otherwise NO_VALUE. */
static Value find_load(const Selector *selector, Value value, int32_t *offset)
{
    if (!is_foldable(selector, value) || is_requested(selector, value))
        return NO_VALUE;
    Opcode opcode = opcode_of(selector->function, value);
    *offset = 0;
    if (opcode == OP_TRUNC || opcode == OP_PTRTOINT || opcode == OP_INTTOPTR) {
        uint32_t width = 8u * size_of(selector, value);
        Value shifted;
        uint64_t count;
        value = operand_of(selector, value, 0);
        if (match_foldable(selector, value, OP_LSHR, &shifted, &count) && count % 8 == 0 && count < 64 &&
            count + width <= width_of(selector, value)) {
            *offset = (int32_t)count / 8;
            value = shifted;
        }
    }
    return is_foldable_load(selector, value) ? value : NO_VALUE;
}

bool is_in_memory(const Selector *selector, Value value)
{
    int32_t offset;
    return find_load(selector, value, &offset);
}

Source match_source(Selector *selector, Value value)
{
    int32_t offset;
    Value load = find_load(selector, value, &offset);
    if (!load)
        return (Source){.reg = use_value(selector, value)};
    Address address = match_address(selector, operand_of(selector, load, 0));
    address.displacement += offset;
    return (Source){.address = address};
}

MInst *emit_from(Selector *selector, uint16_t opcode, uint8_t size, Source source, const Operand *operands,
                 uint32_t count)
{
    if (!source.reg)
        return emit_with_address(selector, opcode, size, FORM_LOAD, source.address, operands, count);
    MInst *inst = emit_with_room(selector, opcode, operands, count, 1);
    inst->operands[inst->operand_count++] = or_memory(use_operand(source.reg));
    inst->size = size;
    return inst;
}

MInst *emit_with_source(Selector *selector, uint16_t opcode, uint8_t size, Value source, const Operand *operands,
                        uint32_t count)
{
    return emit_from(selector, opcode, size, match_source(selector, source), operands, count);
}

void emit_load(Selector *selector, uint8_t size, VReg result, Address address)
{
    emit_with_address(selector,
                      size == 1   ? X86_MOVZX8
                      : size == 2 ? X86_MOVZX16
                                  : X86_MOV,
                      full_size(size), FORM_LOAD, address, OPERANDS(def_operand(result)));
}

void select_load(Selector *selector, Value load)
{
    Address address = match_address(selector, operand_of(selector, load, 0));
    uint8_t size = size_of(selector, load), extended = size < 8 ? signed_load_size(selector, load) : 0;
    if (extended)
        emit_extension(selector, result_of(selector, load), (Source){.address = address}, size, extended, true);
    else
        emit_load(selector, size, result_of(selector, load), address);
}

/* ---- Stores ---- */

MInst *emit_to_memory(Selector *selector, uint16_t opcode, Address address, Value value)
{
    uint8_t size = size_of(selector, value);
    int32_t immediate;
    if (match_immediate(selector, value, &immediate))
        return with_immediate(immediate, emit_with_address(selector, opcode, size, FORM_STORE, address, NULL, 0));
    bool needs_mask = type_of(selector->function, value) == I1_TYPE && !is_boolean_byte(selector, value);
    VReg source = needs_mask ? use_zero_extended(selector, value, 4) : use_value(selector, value);
    return emit_with_address(selector, opcode, size, FORM_STORE, address, OPERANDS(use_operand(source)));
}

static bool is_load_of(const Selector *selector, Value value, Value pointer)
{
    return opcode_of(selector->function, value) == OP_LOAD && operand_of(selector, value, 0) == pointer &&
           is_foldable_load(selector, value);
}

static uint16_t opcode_in_place(Selector *selector, Value value)
{
    const Inst *inst = inst_at(selector->function, value);
    switch (inst->opcode) {
    case OP_ADD: return X86_ADD;
    case OP_SUB: return X86_SUB;
    case OP_AND: return X86_AND;
    case OP_OR: return X86_OR;
    case OP_XOR: return X86_XOR;
    case OP_GEP:
        return inst->operand_count == 2 && inst->element_type == I8_TYPE &&
                       size_of(selector, operand_of(selector, value, 1)) == 8
                   ? X86_ADD
                   : M_NOTHING;
    default: return M_NOTHING;
    }
}

static bool select_update_in_place(Selector *selector, Value value, Value pointer)
{
    uint16_t opcode = opcode_in_place(selector, value);
    if (!opcode || type_of(selector->function, value) == I1_TYPE)
        return false;
    Value old = operand_of(selector, value, 0), change = operand_of(selector, value, 1);
    if (opcode != X86_SUB && is_load_of(selector, change, pointer))
        SWAP(old, change);
    if (!is_load_of(selector, old, pointer))
        return false;
    emit_to_memory(selector, opcode, match_address(selector, pointer), change);
    return true;
}

bool select_tested_update(Selector *selector, Value value)
{
    const Function *function = selector->function;
    if (block_of(function, value) != selector->block || use_count(function, value) != 2)
        return false;
    Value branch = selector->current, store = previous_inst(function, branch);
    for (uint32_t i = 0; i < UPDATE_SEARCH_LIMIT && store && opcode_has(opcode_of(function, store), TRAIT_PURE); i++)
        store = previous_inst(function, store);
    if (!store || opcode_of(function, store) != OP_STORE || operand(function, store, 0) != value ||
        !is_simple_access(inst_at(function, store)))
        return false;
    selector->current = store;
    bool is_done = select_update_in_place(selector, value, operand(function, store, 1));
    selector->current = branch;
    if (is_done)
        mark_selected(selector, store);
    return is_done;
}

/* An instruction that leaves in `old` what memory held. */
static MInst *emit_exchange(Selector *selector, uint16_t opcode, uint8_t size, VReg old, Value pointer, VReg source)
{
    return emit_with_address(selector, opcode, size, FORM_STORE, match_address(selector, pointer),
                             OPERANDS(def_operand(old), tied_operand(source)));
}

/* `set` and `movbe` can write memory. */
static bool select_computing_store(Selector *selector, Value value, Value pointer)
{
    if (is_foldable_as(selector, value, OP_ZEXT) && size_of(selector, value) == 1)
        value = operand_of(selector, value, 0);
    if (is_foldable_word_comparison(selector, value)) {
        Address address = match_address(selector, pointer);
        ConditionCode condition = emit_comparison(selector, value);
        emit_with_address(selector, X86_SET, 1, FORM_STORE, address, NULL, 0)->condition = condition;
        return true;
    }
    if (!can_use(selector, FEATURE_MOVBE) || intrinsic_of(selector->function, value) != INTRINSIC_BSWAP ||
        !is_foldable(selector, value))
        return false;
    emit_with_address(selector, X86_MOVBE, size_of(selector, value), FORM_STORE, match_address(selector, pointer),
                      OPERANDS(use_of(selector, operand_of(selector, value, 0))));
    return true;
}

static bool select_special_store(Selector *selector, Value store, Value value, Value pointer)
{
    if (is_foldable(selector, value) &&
        (select_update_in_place(selector, value, pointer) || select_computing_store(selector, value, pointer)))
        return true;
    return is_undef_or_poison(selector->module, value) || select_combined_store(selector, store);
}

void select_store(Selector *selector, Value store)
{
    const Inst *inst = inst_at(selector->function, store);
    Value value = operand_of(selector, store, 0), pointer = operand_of(selector, store, 1);
    uint8_t size = size_of(selector, value);
    if (inst->ordering == ORDERING_SEQ_CST)
        emit_exchange(selector, X86_XCHG, size, new_general(selector, size), pointer, use_value(selector, value));
    else if (size >= 4 && is_simple_access(inst) && attachment_of(selector->function, store, ATTACH_NONTEMPORAL))
        emit_with_address(selector, X86_MOVNTI, size, FORM_STORE, match_address(selector, pointer),
                          OPERANDS(use_of(selector, value)));
    else if (!is_simple_access(inst) || !select_special_store(selector, store, value, pointer))
        emit_to_memory(selector, X86_MOV, match_address(selector, pointer), value);
}

/* ---- Atomic operations ---- */

void select_fence(Selector *selector, Value fence)
{
    const Inst *inst = inst_at(selector->function, fence);
    if (inst->ordering == ORDERING_SEQ_CST &&
        !(inst->sync_scope &&
          text_is(string_text(selector->module, sync_scope_name(selector->module, inst->sync_scope)), "singlethread")))
        emit(selector, X86_MFENCE, NULL, 0);
}

void select_atomic_update(Selector *selector, Value inst)
{
    static const uint16_t opcodes[RMW_COUNT] = {
        [RMW_ADD] = X86_ADD, [RMW_SUB] = X86_SUB, [RMW_AND] = X86_AND, [RMW_OR] = X86_OR, [RMW_XOR] = X86_XOR};
    RmwOperation operation = inst_at(selector->function, inst)->rmw_operation;
    Value pointer = operand_of(selector, inst, 0), value = operand_of(selector, inst, 1);
    uint8_t size = size_of(selector, value);
    if (operation != RMW_XCHG && !is_requested(selector, inst)) {
        emit_to_memory(selector, opcodes[operation], match_address(selector, pointer), value)->form |= FORM_LOCKED;
        return;
    }
    VReg source = use_value(selector, value);
    if (operation == RMW_SUB) {
        VReg negated = new_general(selector, size);
        emit_sized(selector, X86_NEG, full_size(size), OPERANDS(def_operand(negated), tied_operand(source)));
        source = negated;
    }
    if (operation == RMW_XCHG)
        emit_exchange(selector, X86_XCHG, size, result_of(selector, inst), pointer, source);
    else
        emit_exchange(selector, X86_XADD, size, result_of(selector, inst), pointer, source)->form |= FORM_LOCKED;
}

void select_compare_exchange(Selector *selector, Value inst)
{
    Value expected = operand_of(selector, inst, 1), replacement = operand_of(selector, inst, 2);
    Address address = match_address(selector, operand_of(selector, inst, 0));
    VReg old = result_of(selector, inst);
    emit_with_address(selector, X86_CMPXCHG, size_of(selector, expected), FORM_STORE | FORM_LOCKED, address,
                      OPERANDS(implicit(RAX, def_operand(old)), implicit(RAX, use_of(selector, expected)),
                               use_of(selector, replacement)));
    if (is_part_requested(selector, inst, 1))
        emit_set(selector, old + 1, CC_E);
}

void select_prefetch(Selector *selector, Value call)
{
    static const uint16_t by_locality[] = {X86_PREFETCHNTA, X86_PREFETCHT2, X86_PREFETCHT1, X86_PREFETCHT0};
    const Module *module = selector->module;
    if (is_zero(module, operand_of(selector, call, 3)))
        return; /* It is for the instruction cache. */
    bool is_for_writing = !is_zero(module, operand_of(selector, call, 1)) && can_use(selector, FEATURE_PRFCHW);
    uint16_t opcode =
        is_for_writing ? X86_PREFETCHW : by_locality[constant_at(module, operand_of(selector, call, 2))->bits & 3];
    emit_with_address(selector, opcode, 0, FORM_LOAD, match_address(selector, operand_of(selector, call, 0)), NULL, 0);
}
