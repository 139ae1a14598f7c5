/* Chooses between the scalar and the vector unit. A value is scalar if it is uniform, the scalar unit has the
 * operation, and its operands are scalar. Phis start scalar, so that a loop's counter can stay so. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "target/gcn/gcn.h"

enum { MAX_WRITERS_ASKED = 64 };

typedef struct {
    Value inst;
    uint32_t place; /* Of the first block from which it may have run. */
} Writer;

typedef struct {
    Compilation *compilation;
    Function *function;
    Bank *banks;
    const LoopForest *forest;
    uint32_t *places; /* By block: its own, or that of its outermost loop's header. */
    Vec(Writer) writers;
    AliasAnalysis aliases;
    IdVec pending;
} Chooser;

/* An acquire counts, since it shows what others have written; but not the fence of a workgroup's barrier, where those
 * are this kernel's own stores. */
static bool may_write_global_memory(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (acquires(inst_at(function, inst)))
        return opcode != OP_FENCE || named_scope(function, inst) > SCOPE_WORKGROUP;
    if (opcode == OP_FENCE || opcode == OP_LOAD || intrinsic_of(function, inst))
        return false; /* Intrinsics that write have become stores by now. */
    Value pointer = accessed_pointer(function, inst);
    if (pointer &&
        (address_space_of(function, pointer) == GPU_LOCAL || address_space_of(function, pointer) == GPU_PRIVATE))
        return false;
    return may_write_memory(function, inst);
}

static void list_writers(Chooser *chooser)
{
    const LoopForest *forest = chooser->forest;
    IdSpan order = forest->loops[NO_LOOP].blocks;
    uint32_t place = 0;
    for (uint32_t i = 0; i < order.count; i++) {
        LoopId loop = loop_of(forest, order.items[i]);
        if (loop == NO_LOOP || (forest->loops[loop].depth == 1 && forest->loops[loop].header == order.items[i]))
            place = i;
        chooser->places[order.items[i]] = place;
        for_each_inst (inst, chooser->function, order.items[i])
            if (may_write_global_memory(chooser->function, inst))
                vec_push(chooser->compilation->scratch, &chooser->writers, (Writer){inst, place});
    }
}

/* The scalar cache does not see the kernel's earlier stores. Later ones must wait until the load is done. */
static bool is_unwritten(Chooser *chooser, Value load)
{
    Function *function = chooser->function;
    MemoryLocation location = accessed_location(function, load);
    if (attachment_of(function, load, ATTACH_INVARIANT_LOAD))
        return true;
    if (!gcn_state(chooser->compilation)->program.is_entry)
        return false;
    if (is_constant_memory(&chooser->aliases, location))
        return true;
    BlockId block = block_of(function, load);
    uint32_t questions_left = work_limit(function->module, MAX_WRITERS_ASKED);
    /* Another wave's store is at another address, so only the objects can be compared. */
    location.size = SIZE_WHOLE_OBJECT;
    bool is_later = false;
    for_each (writer, &chooser->writers) {
        if (writer->place > chooser->places[block] ||
            (block_of(function, writer->inst) == block && loop_of(chooser->forest, block) == NO_LOOP &&
             comes_before(function, load, writer->inst)))
            is_later = true;
        if (questions_left-- == 0)
            return false;
        if (!may_modify(&chooser->aliases, writer->inst, location))
            continue;
        if (!is_later)
            return false;
        bitset_add(&gcn_state(chooser->compilation)->overwriters, writer->inst);
    }
    return true;
}

static bool is_scalar_load(Chooser *chooser, Value load)
{
    const Function *function = chooser->function;
    Value pointer = operand(function, load, 0);
    uint32_t space = address_space_of(function, pointer);
    if (!is_simple_access(inst_at(function, load)) || (space != GPU_CONSTANT && space != GPU_GLOBAL))
        return false;
    /* A smaller value is taken from its word. */
    bool is_aligned = alignment_bytes(inst_at(function, load)->alignment) >= 4;
    PointerOffset place = strip_constant_offsets(function, pointer);
    uint64_t size = store_size(function->module, type_of(function, load));
    if (!is_aligned &&
        ((uint64_t)(place.offset & 3) + size > 4 || alignment_bytes(known_alignment(function, place.base)) < 4))
        return false;
    return space == GPU_CONSTANT || is_unwritten(chooser, load);
}

static bool has_scalar_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_ABS:
    case INTRINSIC_CTPOP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ:
    case INTRINSIC_BITREVERSE:
    case INTRINSIC_FABS:
    case INTRINSIC_READCYCLECOUNTER:
    case INTRINSIC_READSTEADYCOUNTER:
    case INTRINSIC_AMDGCN_S_MEMTIME:
    case INTRINSIC_AMDGCN_S_MEMREALTIME:
    case INTRINSIC_AMDGCN_S_GETREG:
    case INTRINSIC_AMDGCN_IS_SHARED:
    case INTRINSIC_AMDGCN_IS_PRIVATE:
    case INTRINSIC_AMDGCN_GROUPSTATICSIZE:
    case INTRINSIC_AMDGCN_KERNARG_SEGMENT_PTR: return true;
    default: break;
    }
    for (Input input = 0; input < INPUT_ITEM_X; input++)
        if (intrinsic == gcn_inputs[input].intrinsic)
            return true;
    return false;
}

static bool has_scalar_form(Chooser *chooser, Value value)
{
    const Function *function = chooser->function;
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_FCMP:
    case OP_FPTRUNC:
    case OP_FPEXT:
    case OP_UITOFP:
    case OP_SITOFP: return false;
    case OP_ICMP:
        return is_equality_predicate(inst->predicate) ||
               type_bits(function->module, type_of(function, operand(function, value, 0))) <= 32;
    case OP_LOAD: return is_scalar_load(chooser, value);
    case OP_CALL: return has_scalar_intrinsic(intrinsic_of(function, value));
    default: return opcode_info[inst->opcode].form != FORM_FLOAT_BINARY;
    }
}

static void raise_bank(Chooser *chooser, Value value, Bank bank)
{
    if (bank <= chooser->banks[value])
        return;
    chooser->banks[value] = bank;
    vec_push(chooser->compilation->scratch, &chooser->pending, value);
}

/* An integer that comes out of uniform floating-point work, as a quotient does, returns to the scalar unit. */
static Bank bank_passed_on(const Function *function, Value user, Bank bank)
{
    Opcode opcode = opcode_of(function, user);
    if (gcn_divergence_of(function, user) == ALWAYS_UNIFORM)
        return BANK_SCALAR;
    if (opcode == OP_FPTOUI || opcode == OP_FPTOSI)
        return bank == BANK_VECTOR ? BANK_VECTOR : BANK_SCALAR;
    return opcode == OP_PHI ? BANK_VECTOR : bank;
}

void gcn_assign_banks(Compilation *compilation)
{
    Function *function = compilation->function;
    GcnState *state = gcn_state(compilation);
    state->banks = arena_zeroed(compilation->arena, function->value_count, sizeof(Bank));
    state->overwriters = bitset_new(compilation->arena, function->value_count);
    Chooser chooser = {
        compilation,
        function,
        state->banks,
        get_loops(compilation->pass->analyses),
        arena_array(compilation->scratch, function->block_count, sizeof(uint32_t)),
        .aliases = start_alias_analysis(function, compilation->scratch, NULL),
    };
    chooser.aliases.crosses_iterations = true;
    list_writers(&chooser);
    for (Value value = 1; value < function->value_count; value++) {
        if (opcode_of(function, value) == OP_ERASED)
            continue;
        if (is_divergent(&state->uniformity, value))
            state->banks[value] = BANK_VECTOR;
        else if (gcn_divergence_of(function, value) != ALWAYS_UNIFORM && !has_scalar_form(&chooser, value))
            raise_bank(&chooser, value, opcode_of(function, value) == OP_LOAD ? BANK_VECTOR : BANK_BROADCAST);
    }
    while (chooser.pending.count) {
        Value value = vec_pop(&chooser.pending);
        for_each_use (use, function, value)
            raise_bank(&chooser, user_of(function, use),
                       bank_passed_on(function, user_of(function, use), state->banks[value]));
    }
}
