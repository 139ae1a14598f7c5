/* Decides the frame's shape, gives its objects their offsets, and marks where it is set up and torn down. */
#include "codegen/frame/shared_slots.h"
#include "codegen/frame/shrink_wrap.h"
#include "ir/call.h"
#include "target/x86/assembly/assembly.h"
#include "target/x86/frame/frame.h"
#include <stdlib.h>

enum { RED_ZONE = 128, LARGEST_FRAME = INT32_MAX - (1 << 24) };
#define UNPLACED INT64_MIN

static RegisterMask clobbered_registers(const MFunction *machine)
{
    RegisterMask clobbered = 0;
    for_each (set, &machine->clobber_sets)
        clobbered |= (RegisterMask)set->words[0];
    return clobbered;
}

void x86_plan_frame(Compilation *compilation)
{
    X86Frame *frame = frame_of(compilation);
    const FramePolicy *policy = &frame->policy;
    MFunction *machine = compilation->machine;
    uint64_t alignment =
        max_unsigned(max_unsigned(frame->outgoing_alignment, policy->forced_alignment), STACK_ALIGNMENT);
    for_each (object, &machine->frame)
        alignment = max_unsigned(alignment, alignment_bytes(object->alignment));
    if (alignment > LARGEST_FRAME)
        refuse(compilation, NO_VALUE, "an alloca aligned to 2 GiB or more");
    if (policy->is_naked)
        return;
    frame->alignment = (uint32_t)alignment;
    frame->is_realigned = alignment > STACK_ALIGNMENT || policy->forced_alignment;
    frame->has_frame_pointer = frame->is_realigned || frame->moves_stack_pointer || frame->takes_frame_address ||
                               policy->frame_pointer == FRAME_POINTER_ALWAYS ||
                               (policy->frame_pointer == FRAME_POINTER_IF_CALLS && frame->has_calls);
    RegisterMask reserved =
        (frame->has_frame_pointer ? BIT(RBP) : 0) | (has_base_pointer(frame) ? BIT(BASE_POINTER) : 0);
    RegisterMask taken = clobbered_registers(machine) | ~frame->preserved;
    if (reserved & taken)
        refuse(compilation, NO_VALUE, "a frame that needs %s, which a calling convention or assembly takes",
               reserved & taken & BIT(RBP) ? "rbp" : "r15");
    if (policy->frame_pointer != FRAME_POINTER_NONE)
        reserved |= BIT(RBP) & ~taken;
    machine->allocatable.words[0] &= ~(uint64_t)reserved;
}

/* ---- Offsets ---- */

typedef struct {
    MInst *inst;
    BlockId block;
} FrameUse;

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    X86Frame *frame;
    Arena *scratch;
    Vec(FrameUse) uses;
    uint32_t *use_counts; /* By frame object. */
    bool has_escaped;     /* The address of some object is in a register. */
} FrameBuilder;

static void count_use(FrameBuilder *builder, uint32_t object, bool takes_address)
{
    builder->use_counts[object]++;
    builder->has_escaped |= takes_address && object != builder->frame->incoming;
    builder->frame->has_placed_objects = true;
}

static void count_uses_in_assembly(FrameBuilder *builder, const MInst *inst)
{
    for_each (operand, &x86_function(builder->compilation)->assemblies.items[inst->immediate].operands)
        if (operand->reference.kind == REFERS_TO_FRAME)
            count_use(builder, operand->reference.index, true);
}

static void find_uses(FrameBuilder *builder)
{
    MFunction *machine = builder->machine;
    builder->use_counts = arena_zeroed(builder->scratch, machine->frame.count, sizeof(uint32_t));
    for_each (block, &machine->order)
        for_each (inst, &machine_block(machine, *block)->insts) {
            if (inst->opcode == X86_ASSEMBLY)
                count_uses_in_assembly(builder, inst);
            if (inst->reference.kind != REFERS_TO_FRAME || inst->opcode == M_NOTHING)
                continue;
            vec_push(builder->scratch, &builder->uses, (FrameUse){inst, *block});
            count_use(builder, inst->reference.index, inst->opcode == X86_LEA);
        }
}

typedef struct {
    double rank;
    uint32_t object;
} Ranked;

typedef Vec(Ranked) Ranking;

static int compare_ranks(const void *a, const void *b)
{
    const Ranked *left = a, *right = b;
    return left->rank != right->rank ? (left->rank < right->rank ? 1 : -1)
                                     : (left->object > right->object) - (left->object < right->object);
}

static void sort_highest_first(Ranking *ranking)
{
    if (ranking->count > 1)
        qsort(ranking->items, ranking->count, sizeof(Ranked), compare_ranks);
}

/* By frame object: the one whose place it takes, or 0. */
static uint32_t *share_slots(FrameBuilder *builder)
{
    MFunction *machine = builder->machine;
    uint32_t *owners = arena_zeroed(builder->scratch, machine->frame.count, sizeof *owners);
    Ranking by_size = {0};
    for (uint32_t id = 1; id < machine->frame.count && builder->compilation->level; id++)
        if (machine->frame.items[id].kind == FRAME_VARIABLE && builder->use_counts[id])
            vec_push(builder->scratch, &by_size, (Ranked){(double)machine->frame.items[id].size, id});
    sort_highest_first(&by_size);
    IdVec variables = {0};
    for_each (each, &by_size)
        vec_push(builder->scratch, &variables, each->object);
    share_frame_slots(machine, SPAN_OF(&variables), owners, builder->scratch);
    for_each (id, &variables) {
        if (!owners[*id])
            continue;
        FrameObject *owner = &machine->frame.items[owners[*id]];
        owner->alignment = (Alignment)max_unsigned(owner->alignment, machine->frame.items[*id].alignment);
        builder->use_counts[owners[*id]] += builder->use_counts[*id];
    }
    return owners;
}

/* What is used most for its size goes lowest, where displacements are short. Under a protector, whatever can be
 * overrun lies just below the guard, and above all that an attacker would want to reach. */
static double rank_of(const FrameBuilder *builder, uint32_t id)
{
    const FrameObject *object = &builder->machine->frame.items[id];
    if (!builder->frame->guard || object->kind != FRAME_VARIABLE)
        return builder->use_counts[id] / (double)max_unsigned(object->size, 8);
    if (object->alloca == builder->frame->guard)
        return -3;
    const Function *function = builder->compilation->function;
    return is_aggregate_type(function->module, inst_at(function, object->alloca)->element_type) ? -2 : -1;
}

static uint64_t reserve(const FrameBuilder *builder, uint64_t *end, uint64_t size, uint64_t alignment)
{
    uint64_t start = align_up(*end, alignment);
    if (size > LARGEST_FRAME || start + size > LARGEST_FRAME)
        refuse(builder->compilation, NO_VALUE, "a frame of 2 GiB or more");
    *end = start + size;
    return start;
}

/* A buffer of bytes is mostly used a word at a time, and D's library takes it that one starts at a word. */
static uint64_t preferred_alignment(const FrameObject *object)
{
    return max_unsigned(alignment_bytes(object->alignment), object->size >= 16 ? 8 : 1);
}

/* Returns where the objects end, and notes in `alignment` the most that one needs. */
static uint64_t place_objects(FrameBuilder *builder, uint64_t end, uint64_t *alignment)
{
    MFunction *machine = builder->machine;
    const X86Frame *frame = builder->frame;
    uint32_t *owners = share_slots(builder);
    Ranking ranking = {0};
    for (uint32_t id = 1; id < machine->frame.count; id++) {
        bool is_fixed = id == frame->incoming || id == frame->outgoing || id == frame->outgoing_end;
        machine->frame.items[id].offset = id == frame->outgoing_end ? frame->outgoing_size : is_fixed ? 0 : UNPLACED;
        if (!is_fixed && builder->use_counts[id] && !owners[id])
            vec_push(builder->scratch, &ranking, (Ranked){rank_of(builder, id), id});
    }
    sort_highest_first(&ranking);
    for_each (each, &ranking) {
        FrameObject *object = &machine->frame.items[each->object];
        uint64_t wanted = min_unsigned(preferred_alignment(object), frame->alignment ?: STACK_ALIGNMENT);
        *alignment = max_unsigned(*alignment, wanted);
        object->offset = (int64_t)reserve(builder, &end, max_unsigned(object->size, 1), wanted);
    }
    for (uint32_t id = 1; id < machine->frame.count; id++)
        if (owners[id])
            machine->frame.items[id].offset = machine->frame.items[owners[id]].offset;
    return end;
}

static void use_red_zone(FrameBuilder *builder)
{
    X86Frame *frame = builder->frame;
    uint32_t below = (uint32_t)min_unsigned(frame->lowered_size, RED_ZONE);
    frame->lowered_size -= below;
    frame->saved_vectors -= (int32_t)below;
    for (uint32_t id = 1; id < builder->machine->frame.count; id++)
        if (id != frame->incoming && builder->machine->frame.items[id].offset != UNPLACED)
            builder->machine->frame.items[id].offset -= below;
}

static void choose_saved_registers(FrameBuilder *builder)
{
    X86Frame *frame = builder->frame;
    RegisterMask changed = (RegisterMask)builder->machine->written.words[0] | clobbered_registers(builder->machine);
    if (has_base_pointer(frame))
        changed |= BIT(BASE_POINTER);
    frame->saved = frame->policy.is_naked ? 0 : frame->saves_all ? frame->preserved : frame->preserved & changed;
    if (frame->returns_to_handler)
        frame->saved |= HANDLER_REGISTERS;
    if (frame->has_frame_pointer)
        frame->saved &= ~BIT(RBP);
    frame->pushed_size =
        8 * (1 + frame->has_frame_pointer + (uint32_t)__builtin_popcount(frame->saved & GENERAL_REGISTERS));
    frame->saved_vector_size = has_feature(builder->compilation, FEATURE_AVX) ? 32 : 16;
}

static void lay_out_frame(FrameBuilder *builder)
{
    X86Frame *frame = builder->frame;
    bool is_leaf = !frame->has_calls && !frame->moves_stack_pointer && !frame->is_realigned;
    uint64_t alignment = is_leaf ? 8 : STACK_ALIGNMENT;
    frame->outgoing_alignment = (uint32_t)max_unsigned(frame->outgoing_alignment, STACK_ALIGNMENT);
    if (frame->moves_stack_pointer)
        frame->outgoing_size = (uint32_t)align_up(frame->outgoing_size, frame->outgoing_alignment);
    uint64_t end =
        frame->has_placed_objects ? place_objects(builder, frame->outgoing_size, &alignment) : frame->outgoing_size;
    uint64_t vector_bytes = frame->saved_vector_size * (uint64_t)__builtin_popcount(frame->saved & VECTOR_REGISTERS);
    frame->saved_vectors = (int32_t)reserve(builder, &end, vector_bytes, 8);
    frame->lowered_size =
        (uint32_t)(frame->is_realigned ? align_up(end, STACK_ALIGNMENT)
                                       : align_up(end + frame->pushed_size, alignment) - frame->pushed_size);
    if (frame->lowered_size + frame->pushed_size - 8 > frame->policy.warning_size)
        warn_in_function(builder->compilation, "the frame of %u bytes is over the limit that \"warn-stack-size\" sets",
                         frame->lowered_size + frame->pushed_size - 8);
    if (is_leaf && frame->policy.has_red_zone)
        use_red_zone(builder);
    frame->has_prologue = !frame->policy.is_naked && (frame->saved || frame->lowered_size || frame->has_frame_pointer);
}

static FrameAddress from_frame_pointer(const X86Frame *frame, int64_t offset)
{
    return (FrameAddress){RBP, (int32_t)(offset - frame->lowered_size - frame->pushed_size + 16)};
}

static FrameAddress address_at(const X86Frame *frame, int64_t offset)
{
    if (frame->is_realigned)
        return (FrameAddress){has_base_pointer(frame) ? BASE_POINTER : RSP, (int32_t)offset};
    if (frame->has_frame_pointer &&
        (frame->moves_stack_pointer || fits_in_byte(from_frame_pointer(frame, offset).offset) || !fits_in_byte(offset)))
        return from_frame_pointer(frame, offset);
    return (FrameAddress){RSP, (int32_t)offset};
}

FrameAddress saved_vectors_address(const X86Frame *frame)
{
    return address_at(frame, frame->saved_vectors);
}

FrameAddress frame_address(const Compilation *compilation, uint32_t object)
{
    const X86Frame *frame = frame_of(compilation);
    int64_t offset = compilation->machine->frame.items[object].offset;
    if (object == frame->incoming)
        return frame->has_frame_pointer ? (FrameAddress){RBP, 16}
                                        : (FrameAddress){RSP, (int32_t)(frame->pushed_size + frame->lowered_size)};
    if (offset == UNPLACED || !frame->has_placed_objects)
        return (FrameAddress){NO_REGISTER, 0};
    return object == frame->outgoing || object == frame->outgoing_end ? (FrameAddress){RSP, (int32_t)offset}
                                                                      : address_at(frame, offset);
}

FrameAddress steady_frame_address(const Compilation *compilation, uint32_t object)
{
    const X86Frame *frame = frame_of(compilation);
    FrameAddress address = frame_address(compilation, object);
    bool has_choice = address.base == RSP && frame->has_frame_pointer && !frame->is_realigned;
    return has_choice ? from_frame_pointer(frame, address.offset) : address;
}

static void resolve_use(const FrameBuilder *builder, MInst *inst, bool is_framed)
{
    FrameAddress address =
        is_framed ? frame_address(builder->compilation, inst->reference.index) : (FrameAddress){RSP, 8};
    Operand *operands = arena_array(builder->machine->arena, inst->operand_count + 1u, sizeof *operands);
    copy_bytes(operands, inst->operands, inst->operand_count * sizeof *operands);
    operands[inst->operand_count++] = as_base(physical_operand(address.base));
    inst->operands = operands;
    inst->reference = (Reference){0};
    if (__builtin_add_overflow(inst->displacement, address.offset, &inst->displacement))
        refuse(builder->compilation, inst->origin, "an access 2 GiB or more from the stack pointer");
}

/* ---- Where the frame exists ---- */

static bool needs_frame(void *state, const MBlock *block)
{
    const FrameBuilder *builder = state;
    RegisterMask touched = 0,
                 guarded = builder->frame->saved | BIT(RSP) | (builder->frame->has_frame_pointer ? BIT(RBP) : 0);
    for_each (inst, &block->insts) {
        if (inst->opcode == M_NOTHING)
            continue;
        if (inst->opcode == X86_CALL || inst->opcode == X86_TLS_CALL || inst->opcode == X86_ASSEMBLY ||
            (inst->reference.kind == REFERS_TO_FRAME && inst->reference.index != builder->frame->incoming))
            return true;
        touched |= (RegisterMask)builder->machine->clobber_sets.items[inst->clobbers].words[0] | registers_of(inst);
        if (touched & guarded)
            return true;
    }
    return false;
}

static bool may_outlive_frame(void *state, const MBlock *block)
{
    if (((const FrameBuilder *)state)->has_escaped)
        for_each (inst, &block->insts)
            if (inst->opcode >= M_FIRST_OF_TARGET && ((inst->form & FORM_MEMORY && inst->opcode != X86_LEA) ||
                                                      inst->opcode == X86_REP_MOVS || inst->opcode == X86_MASKMOVDQU))
                return true;
    return false;
}

static FramedRegion find_framed_region(FrameBuilder *builder)
{
    const X86Frame *frame = builder->frame;
    bool is_simple = !frame->is_realigned && !frame->moves_stack_pointer && !frame->takes_frame_address &&
                     !frame->saves_all && !must_probe(frame);
    if (!frame->has_prologue || !is_simple || builder->compilation->level == 0)
        return (FramedRegion){.start = builder->machine->order.items[0]};
    return shrink_wrap(builder->machine, (FrameNeeds){needs_frame, may_outlive_frame, builder}, builder->scratch);
}

/* True unless they are sure to be dead. */
static bool are_flags_live_into(const MBlock *block)
{
    for_each (inst, &block->insts)
        if (has_trait(inst->opcode, READS_FLAGS | WRITES_FLAGS))
            return has_trait(inst->opcode, READS_FLAGS);
    return block->successors.count != 0;
}

static bool leaves_function(const MInst *last)
{
    return last->opcode == X86_RET || last->opcode == X86_JMP;
}

static void add_marker(const FrameBuilder *builder, BlockId id, uint32_t position, uint16_t opcode, bool keeps_flags)
{
    const X86Frame *frame = builder->frame;
    int32_t length = __builtin_popcount(frame->saved) + frame->has_frame_pointer + (frame->lowered_size != 0);
    *open_gap(builder->machine, &machine_block(builder->machine, id)->insts, position, 1) =
        (MInst){.opcode = opcode, .mode = keeps_flags ? KEEPS_FLAGS : 0, .immediate = length};
}

static void mark_prologue_and_epilogues(const FrameBuilder *builder, const FramedRegion *region)
{
    MFunction *machine = builder->machine;
    bool is_wrapped = builder->frame->is_shrink_wrapped;
    for_each (id, &machine->order) {
        const MBlock *block = machine_block(machine, *id);
        if (block->successors.count || (is_wrapped && !bitset_contains(&region->blocks, *id)))
            continue;
        if (leaves_function(&vec_last(&block->insts)))
            add_marker(builder, *id, block->insts.count - 1, X86_EPILOGUE, false);
        else /* So that layout tells it from a dead end with no frame, which unwinds by other rules. */
            vec_last(&block->insts).immediate = true;
    }
    for_each (exit, &region->exits)
        add_marker(
            builder, *exit, 0, X86_EPILOGUE,
            are_flags_live_into(machine_block(machine, machine_block(machine, *exit)->successors.items[0].target)));
    add_marker(builder, region->start, 0, X86_PROLOGUE,
               is_wrapped && are_flags_live_into(machine_block(machine, region->start)));
}

void x86_build_frame(Compilation *compilation)
{
    FrameBuilder builder = {compilation, compilation->machine, frame_of(compilation), .scratch = compilation->scratch};
    X86Frame *frame = builder.frame;
    if (builder.machine->frame.count > 1)
        find_uses(&builder);
    choose_saved_registers(&builder);
    lay_out_frame(&builder);
    FramedRegion region = find_framed_region(&builder);
    frame->is_shrink_wrapped = region.start != builder.machine->order.items[0];
    for_each (use, &builder.uses)
        resolve_use(&builder, use->inst, !frame->is_shrink_wrapped || bitset_contains(&region.blocks, use->block));
    if (frame->has_prologue)
        mark_prologue_and_epilogues(&builder, &region);
}
