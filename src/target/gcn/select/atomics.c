/* Atomic instructions, and the memory model.
 *
 * A workgroup runs on one compute unit, whose vector cache keeps its accesses in order, so within a workgroup only LDS
 * needs waiting for. Beyond it, a release waits for earlier accesses, and an acquire discards the vector cache. The two
 * newer processors have a second-level cache that must be written back and discarded as well. */
#include "analysis/effects.h"
#include "target/gcn/select/select.h"

static const Inst *current_inst(const Selector *selector)
{
    return inst_at(selector->function, selector->current);
}

static Scope current_scope(const Selector *selector)
{
    Value pointer = accessed_pointer(selector->function, selector->current);
    uint32_t space = pointer ? address_space_of(selector->function, pointer) : GPU_FLAT;
    if (current_inst(selector)->ordering <= ORDERING_UNORDERED || space == GPU_PRIVATE)
        return SCOPE_WAVE;
    Scope named = named_scope(selector->function, selector->current);
    return space == GPU_LOCAL && named > SCOPE_WORKGROUP ? SCOPE_WORKGROUP : named;
}

/* How gfx942 spells a scope. */
static uint8_t scope_bits(Scope scope)
{
    static const uint8_t bits[] = {0, GCN_GLC, GCN_SC1, GCN_GLC | GCN_SC1};
    return bits[scope];
}

/* Even one that waits for nothing keeps the scheduler from moving accesses across. */
static void wait_for(Selector *selector, Scope scope)
{
    GcnCounts counts = {scope >= SCOPE_AGENT ? 0 : GCN_MAX_VMCNT, GCN_MAX_EXPCNT,
                        scope >= SCOPE_WORKGROUP ? 0 : GCN_MAX_LGKMCNT};
    emit(selector, OP(S_WAITCNT), NULL, 0)->immediate = gcn_wait_immediate(counts);
}

static void control_cache(Selector *selector, GcnOpcode opcode, Scope scope)
{
    emit(selector, REAL(opcode), NULL, 0)->mode =
        gcn_processor(selector->compilation) == GFX942 ? scope_bits(scope) : 0;
}

static void release(Selector *selector, Scope scope)
{
    GcnProcessor processor = gcn_processor(selector->compilation);
    if ((processor == GFX942 && scope >= SCOPE_AGENT) || (processor == GFX90A && scope == SCOPE_SYSTEM))
        control_cache(selector, GCN_BUFFER_WBL2, scope);
    wait_for(selector, scope);
}

static void acquire(Selector *selector, Scope scope)
{
    GcnProcessor processor = gcn_processor(selector->compilation);
    wait_for(selector, scope);
    if (processor == GFX90A && scope == SCOPE_SYSTEM)
        control_cache(selector, GCN_BUFFER_INVL2, scope);
    if (scope >= SCOPE_AGENT)
        control_cache(selector, processor == GFX942 ? GCN_BUFFER_INV : GCN_BUFFER_WBINVL1_VOL, scope);
}

void order_before_access(Selector *selector)
{
    const Inst *inst = current_inst(selector);
    if (inst->opcode == OP_LOAD && inst->ordering == ORDERING_SEQ_CST)
        wait_for(selector, current_scope(selector));
    else if (inst->ordering >= ORDERING_RELEASE ||
             (inst->opcode == OP_CMPXCHG && inst->failure_ordering == ORDERING_SEQ_CST))
        release(selector, current_scope(selector));
}

void order_after_access(Selector *selector)
{
    const Inst *inst = current_inst(selector);
    if (acquires(inst))
        acquire(selector, current_scope(selector));
    else if ((inst->flags & FLAG_VOLATILE) &&
             address_space_of(selector->function, accessed_pointer(selector->function, selector->current)) != GPU_LOCAL)
        wait_for(selector, SCOPE_SYSTEM);
}

void mark_access(const Selector *selector, MInst *access)
{
    const Inst *inst = current_inst(selector);
    bool is_plain_move = inst->opcode == OP_LOAD || inst->opcode == OP_STORE;
    bool is_942 = gcn_processor(selector->compilation) == GFX942;
    access->condition = is_simple_access(inst) ? 0 : ACCESS_IS_ORDERED;
    if (has_format(access, GCN_DS))
        return;
    if (is_simple_access(inst)) {
        if (attachment_of(selector->function, selector->current, ATTACH_NONTEMPORAL))
            access->mode = is_942 ? GCN_SLC : GCN_GLC | GCN_SLC;
        return;
    }
    Scope scope = is_plain_move && (inst->flags & FLAG_VOLATILE) ? SCOPE_SYSTEM : current_scope(selector);
    if (is_942)
        access->mode = is_plain_move ? scope_bits(scope) : scope == SCOPE_SYSTEM ? GCN_SC1 : 0;
    else
        access->mode = inst->opcode == OP_LOAD && scope >= SCOPE_AGENT ? GCN_GLC : 0;
}

void gcn_select_fence(Selector *selector)
{
    order_before_access(selector);
    order_after_access(selector);
}

/* ---- Instructions ---- */

/* Each for 32 bits and for 64. In LDS the form that returns the old value follows the one that does not. */
typedef struct {
    GcnOpcode flat[2], local[2];
} AtomicOpcodes;

#define ATOMIC(flat, local, kind) \
    {{GCN_FLAT_ATOMIC_##flat, GCN_FLAT_ATOMIC_##flat##_X2}, {GCN_DS_##local##_##kind##32, GCN_DS_##local##_##kind##64}}

static const AtomicOpcodes exchange_opcodes = ATOMIC(CMPSWAP, CMPST, B);
static const AtomicOpcodes update_opcodes[RMW_COUNT] = {
    [RMW_XCHG] = ATOMIC(SWAP, WRXCHG_RTN, B),
    [RMW_ADD] = ATOMIC(ADD, ADD, U),
    [RMW_SUB] = ATOMIC(SUB, SUB, U),
    [RMW_AND] = ATOMIC(AND, AND, B),
    [RMW_OR] = ATOMIC(OR, OR, B),
    [RMW_XOR] = ATOMIC(XOR, XOR, B),
    [RMW_MAX] = ATOMIC(SMAX, MAX, I),
    [RMW_MIN] = ATOMIC(SMIN, MIN, I),
    [RMW_UMAX] = ATOMIC(UMAX, MAX, U),
    [RMW_UMIN] = ATOMIC(UMIN, MIN, U),
    [RMW_UINC_WRAP] = ATOMIC(INC, INC, U),
    [RMW_UDEC_WRAP] = ATOMIC(DEC, DEC, U),
    [RMW_FADD] = {{GCN_FLAT_ATOMIC_ADD_F32, GCN_FLAT_ATOMIC_ADD_F64}, {GCN_DS_ADD_F32, GCN_DS_ADD_F64}},
};

void gcn_select_atomic(Selector *selector)
{
    const Inst *inst = current_inst(selector);
    bool is_exchange = inst->opcode == OP_CMPXCHG, is_wide = bits_of(selector, argument(selector, 1)) == 64;
    const AtomicOpcodes *opcodes = is_exchange ? &exchange_opcodes : &update_opcodes[inst->rmw_operation];
    Address address = gcn_select_address(selector, argument(selector, 0), is_wide ? 8 : 4);
    Operand first = source(selector, argument(selector, 1)),
            second = is_exchange ? source(selector, argument(selector, 2)) : ABSENT;
    bool always_returns =
        address.segment == SEGMENT_LOCAL && gcn_table[opcodes->local[is_wide]].destination != GCN_NONE;
    bool returns = always_returns || is_requested(selector, selector->current);
    Operand old = returns ? def_operand(result_of(selector, selector->current)) : ABSENT;
    Operand data =
        is_exchange && address.segment != SEGMENT_LOCAL ? collect(selector, VGPRS, OPERANDS(second, first)) : first;

    order_before_access(selector);
    if (address.segment == SEGMENT_LOCAL) {
        const Operand operands[] = {old, address.vector, first, second};
        emit(selector, REAL(opcodes->local[is_wide] + (returns && !always_returns)), operands + !returns,
             2 + returns + is_exchange)
            ->immediate = address.offset;
    } else {
        emit_vector_access(selector, opcodes->flat[is_wide], address, old, data);
    }
    mark_access(selector, last_emitted(selector));
    order_after_access(selector);
    if (is_exchange && returns)
        define_register(selector, old.value + 1, compare_words(selector, ICMP_EQ, use_operand(old.value), first));
}
