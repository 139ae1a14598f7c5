/* Writes out the instructions that set up and tear down the frame, with the rules that describe them to unwinders.
 * Those rules hold from one address to the next, so they can be written only once the order of blocks is known. */
#include "codegen/object/compiled.h"
#include "codegen/object/frame_rules.h"
#include "target/x86/frame/frame.h"

enum { X87_REGISTER_COUNT = 8 };

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    const X86Frame *frame;
    bool is_described;
    MInstVec code; /* What is being written. */
} Writer;

static MInst *add(Writer *writer, uint16_t opcode, uint8_t size, const Operand *operands, uint32_t count)
{
    vec_push(writer->compilation->scratch, &writer->code, make_inst(writer->machine, opcode, operands, count));
    vec_last(&writer->code).size = size;
    return &vec_last(&writer->code);
}

static void add_with_number(Writer *writer, uint16_t opcode, Register reg, int64_t number)
{
    with_immediate((int32_t)number, add(writer, opcode, 8, OPERANDS(physical_operand(reg))));
}

static void add_between(Writer *writer, uint16_t opcode, uint8_t size, Register to, Register from)
{
    add(writer, opcode, size, OPERANDS(physical_operand(to), physical_operand(from)));
}

static void add_with_memory(Writer *writer, uint16_t opcode, uint8_t size, uint8_t form, Register reg,
                            FrameAddress address)
{
    MInst *inst = add(writer, opcode, size, OPERANDS(physical_operand(reg), as_base(physical_operand(address.base))));
    inst->form = form;
    inst->displacement = address.offset;
}

static void describe(Writer *writer, uint8_t rule, Register reg, int64_t bytes)
{
    if (!writer->is_described)
        return;
    MInst *inst = add(writer, X86_CFI, 0, OPERANDS(physical_operand(reg)));
    inst->form = rule;
    inst->immediate = (int32_t)bytes;
}

static void describe_depth(Writer *writer, int64_t depth)
{
    if (!writer->frame->has_frame_pointer)
        describe(writer, DW_CFA_def_cfa_offset, NO_REGISTER, depth);
}

static void describe_saved_registers(Writer *writer, uint8_t rule)
{
    int64_t offset = writer->frame->has_frame_pointer ? -16 : -8;
    for_each_register(reg, writer->frame->saved & GENERAL_REGISTERS) describe(writer, rule, reg, offset -= 8);
}

/* ---- Moving the stack pointer ---- */

static void adjust_stack(Writer *writer, int64_t change, bool keeps_flags)
{
    if (keeps_flags)
        add_with_memory(writer, X86_LEA, 8, FORM_LOAD, RSP, (FrameAddress){RSP, (int32_t)change});
    else if (change == -128 || (change > 0 && change != 128)) /* Only -128 fits in a byte. */
        add_with_number(writer, X86_ADD, RSP, change);
    else
        add_with_number(writer, X86_SUB, RSP, -change);
}

static void touch_stack(Writer *writer)
{
    with_immediate(0, add(writer, X86_OR, 4, OPERANDS(as_base(physical_operand(RSP)))))->form |= FORM_STORE;
}

static void lower_stack_to(Writer *writer, Register target)
{
    uint32_t interval = writer->frame->policy.probe_interval;
    if (interval) {
        add(writer, X86_MARK, 0, NULL, 0);
        touch_stack(writer);
        add_with_number(writer, X86_SUB, RSP, interval);
        add_between(writer, X86_CMP, 8, RSP, target);
        add(writer, X86_REPEAT, 0, NULL, 0)->condition = CC_A;
    }
    add_between(writer, X86_MOV, 8, RSP, target);
    if (interval)
        touch_stack(writer);
}

/* The area for outgoing arguments stays at the bottom, so the new room may take the place that it had. */
static void write_allocation(Writer *writer, const MInst *inst)
{
    const X86Frame *frame = writer->frame;
    Register result = inst->operands[0].reg;
    add(writer, X86_NEG, 8, OPERANDS(physical_operand(result)));
    add_between(writer, X86_ADD, 8, result, RSP);
    if (frame->outgoing_size)
        add_with_number(writer, X86_ADD, result, frame->outgoing_size);
    add_with_number(writer, X86_AND, result, -max_signed(INT64_C(1) << inst->immediate, frame->outgoing_alignment));
    if (frame->outgoing_size)
        add_with_number(writer, X86_SUB, result, frame->outgoing_size);
    lower_stack_to(writer, result);
    if (frame->outgoing_size)
        add_with_number(writer, X86_ADD, result, frame->outgoing_size);
}

static void lower_stack_with_probes(Writer *writer)
{
    const X86Frame *frame = writer->frame;
    RegisterMask free = (BIT(R11) | BIT(R10)) & ~frame->argument_registers & (~frame->preserved | frame->saved);
    if (!free)
        refuse(writer->compilation, NO_VALUE, "stack probes where the calling convention leaves no register free");
    Register target = free & BIT(R11) ? R11 : R10;
    add_with_memory(writer, X86_LEA, 8, FORM_LOAD, target, (FrameAddress){RSP, -(int32_t)frame->lowered_size});
    if (frame->is_realigned)
        add_with_number(writer, X86_AND, target, -(int64_t)frame->alignment);
    if (!frame->has_frame_pointer)
        describe(writer, DW_CFA_def_cfa, target, frame->pushed_size + frame->lowered_size);
    lower_stack_to(writer, target);
    if (!frame->has_frame_pointer)
        describe(writer, DW_CFA_def_cfa_register, RSP, 0);
}

static void lower_stack(Writer *writer, bool keeps_flags)
{
    const X86Frame *frame = writer->frame;
    if (must_probe(frame)) {
        lower_stack_with_probes(writer);
        return;
    }
    if (frame->lowered_size == 8)
        add(writer, X86_PUSH, 8, OPERANDS(physical_operand(RAX)));
    else if (frame->lowered_size)
        adjust_stack(writer, -(int64_t)frame->lowered_size, keeps_flags);
    if (frame->lowered_size)
        describe_depth(writer, frame->pushed_size + frame->lowered_size);
    if (frame->is_realigned)
        add_with_number(writer, X86_AND, RSP, -(int64_t)frame->alignment);
}

/* ---- Prologue and epilogue ---- */

static void move_saved_vectors(Writer *writer, uint8_t form)
{
    FrameAddress address = saved_vectors_address(writer->frame);
    for_each_register(reg, writer->frame->saved & VECTOR_REGISTERS)
    {
        add_with_memory(writer, X86_MOVUPS, (uint8_t)writer->frame->saved_vector_size, form, reg, address);
        address.offset += (int32_t)writer->frame->saved_vector_size;
    }
}

static void write_prologue(Writer *writer, bool keeps_flags)
{
    const X86Frame *frame = writer->frame;
    int64_t depth = 8;
    if (frame->has_frame_pointer) {
        add(writer, X86_PUSH, 8, OPERANDS(physical_operand(RBP)));
        describe(writer, DW_CFA_def_cfa_offset, NO_REGISTER, 16);
        describe(writer, DW_CFA_offset, RBP, -16);
        add_between(writer, X86_MOV, 8, RBP, RSP);
        describe(writer, DW_CFA_def_cfa_register, RBP, 0);
    }
    for_each_register(reg, frame->saved & GENERAL_REGISTERS)
    {
        add(writer, X86_PUSH, 8, OPERANDS(physical_operand(reg)));
        describe_depth(writer, depth += 8);
    }
    describe_saved_registers(writer, DW_CFA_offset);
    lower_stack(writer, keeps_flags);
    if (has_base_pointer(frame))
        add_between(writer, X86_MOV, 8, BASE_POINTER, RSP);
    move_saved_vectors(writer, FORM_STORE);
}

static void write_epilogue(Writer *writer, bool keeps_flags, const MInst *next)
{
    const X86Frame *frame = writer->frame;
    int64_t depth = frame->pushed_size;
    move_saved_vectors(writer, FORM_LOAD);
    if (frame->is_realigned || frame->moves_stack_pointer)
        add_with_memory(writer, X86_LEA, 8, FORM_LOAD, RSP, (FrameAddress){RBP, 16 - (int32_t)depth});
    else if (frame->lowered_size == 8 && next->opcode == X86_RET &&
             !((registers_of(next) | frame->preserved) & BIT(RCX)))
        add(writer, X86_POP, 8, OPERANDS(physical_operand(RCX)));
    else if (frame->lowered_size)
        adjust_stack(writer, frame->lowered_size, keeps_flags);
    if (frame->lowered_size)
        describe_depth(writer, depth);
    for (Register reg = RSP; reg-- > 0;) {
        if (!(frame->saved & BIT(reg)))
            continue;
        if (frame->returns_to_handler && BIT(reg) & HANDLER_REGISTERS && next->opcode != X86_RETURN_TO_HANDLER)
            adjust_stack(writer, 8, keeps_flags);
        else
            add(writer, X86_POP, 8, OPERANDS(physical_operand(reg)));
        describe_depth(writer, depth -= 8);
    }
    if (frame->has_frame_pointer) {
        add(writer, X86_POP, 8, OPERANDS(physical_operand(RBP)));
        describe(writer, DW_CFA_def_cfa, RSP, 8);
    }
}

/* A call's `immediate` is what its callee pops. That is taken back at once, before any spill. */
static void write_call(Writer *writer, const MBlock *block, const MInst *inst)
{
    vec_push(writer->compilation->scratch, &writer->code, *inst);
    if (inst->immediate == 0)
        return;
    int64_t depth = writer->frame->pushed_size + writer->frame->lowered_size;
    describe_depth(writer, depth - inst->immediate);
    adjust_stack(writer, -inst->immediate, false);
    describe_depth(writer, depth);
    if (inst == &vec_last(&block->insts))
        add(writer, M_JUMP, 0, NULL, 0);
}

/* ---- Hardening ---- */

static void zero_registers(Writer *writer, const MInst *return_inst)
{
    const X86Frame *frame = writer->frame;
    RegisterMask zeroed = frame->policy.zeroed_on_return & ~frame->preserved & ~registers_of(return_inst);
    if (frame->policy.zeroes_only_used)
        zeroed &= (RegisterMask)writer->machine->written.words[0] | frame->argument_registers;
    for_each_register(reg, zeroed)
    {
        Operand each = physical_operand(reg);
        if (is_vector_register(reg))
            add(writer, X86_XORPS, 16, OPERANDS(each, each, each));
        else
            add_between(writer, X86_XOR, 4, reg, reg);
    }
    if (frame->policy.zeroes_only_used || frame->policy.lacks_x87 ||
        frame->policy.zeroed_on_return != (GENERAL_REGISTERS | VECTOR_REGISTERS))
        return;
    uint32_t free = X87_REGISTER_COUNT - frame->passing.x87_result_count;
    for (uint32_t i = 0; i < 2 * free; i++)
        add(writer, i < free ? X86_FLDZ : X86_FPOP, 0, NULL, 0);
}

static void write_return(Writer *writer, const MInst *inst)
{
    zero_registers(writer, inst);
    vec_push(writer->compilation->scratch, &writer->code, *inst);
}

/* To the rest of the function, which it never reaches, the frame is still there. */
static void write_return_to_handler(Writer *writer, const MInst *inst)
{
    write_epilogue(writer, false, inst);
    add_between(writer, X86_MOV, 8, RSP, RCX);
    MInst exit =
        make_inst(writer->machine, X86_RET, OPERANDS(unnamed(physical_operand(RAX)), unnamed(physical_operand(RDX))));
    write_return(writer, &exit);
    describe(writer, DW_CFA_def_cfa, RBP, 16);
}

/* ---- Blocks ---- */

typedef enum __attribute__((packed)) { UNKNOWN, UNFRAMED, FRAMED } FrameState;

/* Replaces `removed` instructions by what has been written. */
static void splice(Writer *writer, MBlock *block, uint32_t position, uint32_t removed)
{
    uint32_t count = writer->code.count;
    open_gap(writer->machine, &block->insts, position, count - removed);
    copy_bytes(block->insts.items + position, writer->code.items, count * sizeof(MInst));
    writer->code.count = 0;
}

static bool is_expanded(const Writer *writer, uint16_t opcode)
{
    return opcode == X86_PROLOGUE || opcode == X86_EPILOGUE || opcode == X86_ALLOCATE ||
           opcode == X86_RETURN_TO_HANDLER || (opcode == X86_CALL && writer->frame->has_popping_calls) ||
           (opcode == X86_RET && writer->frame->policy.zeroed_on_return);
}

/* Returns the state that the block leaves, if it changes that. */
static FrameState expand_block(Writer *writer, MBlock *block)
{
    FrameState state = UNKNOWN;
    uint32_t first = 0;
    while (first < block->insts.count && !is_expanded(writer, block->insts.items[first].opcode))
        first++;
    for (const MInst *inst = block->insts.items + first; inst < block->insts.items + block->insts.count; inst++) {
        switch (inst->opcode) {
        case X86_PROLOGUE:
            write_prologue(writer, inst->mode == KEEPS_FLAGS);
            state = FRAMED;
            break;
        case X86_EPILOGUE:
            write_epilogue(writer, inst->mode == KEEPS_FLAGS, inst + 1);
            state = UNFRAMED;
            break;
        case X86_ALLOCATE: write_allocation(writer, inst); break;
        case X86_RETURN_TO_HANDLER: write_return_to_handler(writer, inst); break;
        case X86_CALL: write_call(writer, block, inst); break;
        case X86_RET: write_return(writer, inst); break;
        default: vec_push(writer->compilation->scratch, &writer->code, *inst);
        }
    }
    if (writer->code.count)
        splice(writer, block, first, block->insts.count - first);
    return state;
}

static FrameState *states_on_entry(const Writer *writer, const FrameState *changes)
{
    const MFunction *machine = writer->machine;
    Arena *scratch = writer->compilation->scratch;
    FrameState *states = arena_zeroed(scratch, machine->blocks.count, sizeof *states);
    BlockId *pending = arena_array(scratch, machine->blocks.count, sizeof *pending), *top = pending;
    states[ *top++ = machine->order.items[0]] = UNFRAMED;
    while (top != pending) {
        BlockId block = *--top;
        for_each (edge, &machine_block(machine, block)->successors)
            if (!states[edge->target])
                states[ *top++ = edge->target] = changes[block] ?: states[block];
    }
    return states;
}

static void describe_saves(Writer *writer, uint8_t rule)
{
    if (writer->frame->has_frame_pointer)
        describe(writer, rule, RBP, -16);
    describe_saved_registers(writer, rule);
}

/* An epilogue leaves the rules for saved registers standing, since what it has popped is safe in the red zone. */
static void describe_block_entries(Writer *writer, const FrameState *changes)
{
    const X86Frame *frame = writer->frame;
    const FrameState *states = states_on_entry(writer, changes);
    FrameState current = UNFRAMED;
    bool has_saves = false;
    for_each (id, &writer->machine->order) {
        FrameState wanted = states[*id] ?: current;
        if (wanted != current && frame->has_frame_pointer)
            describe(writer, DW_CFA_def_cfa, wanted == FRAMED ? RBP : RSP, wanted == FRAMED ? 16 : 8);
        else if (wanted != current)
            describe_depth(writer, wanted == FRAMED ? frame->pushed_size + frame->lowered_size : 8);
        if (has_saves != (wanted == FRAMED))
            describe_saves(writer, has_saves ? DW_CFA_restore : DW_CFA_offset);
        if (writer->code.count)
            splice(writer, machine_block(writer->machine, *id), 0, 0);
        current = changes[*id] ?: wanted;
        has_saves = wanted == FRAMED || changes[*id];
    }
}

/* A jump table is read-only, so its targets need no marks. */
static void untrack_table_jumps(const MFunction *machine)
{
    for_each (id, &machine->order) {
        MBlock *block = machine_block(machine, *id);
        MInst *last = block->insts.count ? &vec_last(&block->insts) : NULL;
        if (last && last->opcode == X86_JMP && last->origin && opcode_of(machine->source, last->origin) == OP_SWITCH)
            last->form |= FORM_UNTRACKED;
    }
}

static void refuse_any_x87(Compilation *compilation)
{
    for_each (id, &compilation->machine->order)
        for_each (inst, &machine_block(compilation->machine, *id)->insts)
            if (inst->opcode >= X86_FLD32 && inst->opcode <= X86_FRNDINT)
                refuse(compilation, inst->origin, "x86_fp80 or the rounding mode without the feature x87");
}

void x86_finish_frame(Compilation *compilation)
{
    const X86Frame *frame = frame_of(compilation);
    MFunction *machine = compilation->machine;
    Writer writer = {compilation, machine, frame,
                     .is_described = frame->has_prologue && needs_frame_description(compilation)};
    if (frame->policy.lacks_x87)
        refuse_any_x87(compilation);
    if (frame->policy.marks_branch_targets)
        untrack_table_jumps(machine);
    if (frame->has_prologue || frame->policy.zeroed_on_return) {
        FrameState *changes = arena_zeroed(compilation->scratch, machine->blocks.count, sizeof *changes);
        for_each (id, &machine->order)
            changes[*id] = expand_block(&writer, machine_block(machine, *id));
        if (writer.is_described && machine->order.count > 1)
            describe_block_entries(&writer, changes);
    }
    if (frame->policy.calls_fentry) {
        add(&writer, X86_CALL, 8, NULL, 0)->reference =
            make_reference(REFERS_TO_NAME, intern_string(compilation->module, TEXT("__fentry__")));
        splice(&writer, machine_block(machine, machine->order.items[0]), 0, 0);
    }
}
