/* Turns a function into steps. Phis become moves on the edges that lead to them. */
#include "interpret/machine.h"
#include "ir/fold.h"

#include <stdlib.h>

/* The most cells in a frame, which keeps a Slot within 32 bits. */
enum { FRAME_CELL_LIMIT = 1 << 26 };

typedef struct {
    Machine *machine;
    Module *module;
    const Function *function;
    Code *code;
    Map constant_slots; /* Each is one more than the slot. */
    Slot one;           /* An i64 1: the index for a member of a struct, whose offset is the stride. */
    Slot *staging;      /* By Value: where a phi's new value waits while other phis still read the old one. */
} Decoder;

/* ---- Slots ---- */

static Slot take_cells(Decoder *decoder, TypeId type)
{
    Slot slot = decoder->code->cell_count * (Slot)sizeof(Cell);
    decoder->code->cell_count += shape_of(decoder->machine, type)->cell_count;
    if (decoder->code->cell_count > FRAME_CELL_LIMIT)
        machine_stop(decoder->machine, STOP_UNSUPPORTED, "a function is too large");
    return slot;
}

static Slot constant_slot(Decoder *decoder, Value constant)
{
    Machine *machine = decoder->machine;
    uint32_t known = map_get(&decoder->constant_slots, constant);
    if (known)
        return known - 1;
    Slot slot = take_cells(decoder, type_of(decoder->function, constant));
    vec_cover(&machine->arena, &decoder->code->constants, decoder->code->cell_count);
    evaluate_constant(machine, constant, decoder->code->constants.items + slot / sizeof(Cell));
    map_put(&machine->scratch, &decoder->constant_slots, constant, slot + 1);
    return slot;
}

/* An undef lane of a shuffle's mask means poison, not some lane. */
static Value settled_mask(Decoder *decoder, Value mask)
{
    Module *module = decoder->module;
    TypeId type = constant_at(module, mask)->type;
    if (is_undef_or_poison(module, mask))
        return poison_constant(module, type);
    if (!is_constant_kind(module, mask, CONSTANT_AGGREGATE))
        return mask;
    IdSpan lanes = span_copy(&decoder->machine->scratch, constant_operands(constant_at(module, mask)));
    for_each (lane, &lanes)
        if (is_undef_or_poison(module, *lane))
            *(Value *)lane = poison_constant(module, I32_TYPE);
    return aggregate_constant(module, type, lanes);
}

static void assign_slots(Decoder *decoder)
{
    const Function *function = decoder->function;
    Code *code = decoder->code;
    decoder->one = constant_slot(decoder, int_constant(decoder->module, I64_TYPE, 1));
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            const Inst *described = inst_at(function, inst);
            for (uint32_t i = 0; i < described->operand_count; i++) {
                Value value = operand(function, inst, i);
                if (described->opcode == OP_SHUFFLEVECTOR && i == 2)
                    value = settled_mask(decoder, value);
                if (is_constant(value))
                    code->operand_slots[described->first_operand + i] = constant_slot(decoder, value);
            }
        }
    for (Value value = 1; value < function->value_count; value++) {
        const Inst *described = inst_at(function, value);
        if (described->opcode != OP_ERASED)
            code->value_slots[value] = take_cells(decoder, described->type);
        if (described->opcode == OP_PHI)
            decoder->staging[value] = take_cells(decoder, described->type);
    }
}

static void note_local_operands(Decoder *decoder, Value inst)
{
    const Function *function = decoder->function;
    const Inst *described = inst_at(function, inst);
    for (Use use = described->first_operand; use < described->first_operand + described->operand_count; use++)
        if (is_local(function->operands[use]))
            decoder->code->operand_slots[use] = decoder->code->value_slots[function->operands[use]];
    if (intrinsic_of(function, inst) == INTRINSIC_LIFETIME_START && is_local(operand(function, inst, 0)))
        bitset_add(&decoder->code->starts_dead, operand(function, inst, 0));
}

static Slot operand_slot(const Decoder *decoder, Value inst, uint32_t index)
{
    const Inst *described = inst_at(decoder->function, inst);
    return index < described->operand_count ? decoder->code->operand_slots[described->first_operand + index] : 0;
}

/* ---- Instructions ---- */

static void emit(Decoder *decoder, Step step)
{
    vec_push(&decoder->machine->arena, &decoder->code->steps, step);
}

/* The width of a scalar that fits in one cell; otherwise 0. */
static uint8_t word_width(const Decoder *decoder, TypeId type)
{
    const Shape *shape = shape_of(decoder->machine, type);
    return shape->cell_count == 1 && shape->lanes.items[0].type == type ? (uint8_t)shape->lanes.items[0].width : 0;
}

static uint8_t operand_width(const Decoder *decoder, Value inst, uint32_t index)
{
    return word_width(decoder, type_of(decoder->function, operand(decoder->function, inst, index)));
}

static bool emit_offsets(Decoder *decoder, Step step)
{
    Module *module = decoder->module;
    const Inst *gep = inst_at(decoder->function, step.inst);
    for (uint32_t i = 0; i < gep->operand_count; i++)
        if (!operand_width(decoder, step.inst, i) || layout_of_pointer(module, gep->type)->index_bits != 64)
            return false;
    TypeId type = gep->element_type;
    for (uint32_t i = 1; i < gep->operand_count; i++) {
        uint64_t index = 1;
        match_int(module, operand(decoder->function, step.inst, i), &index);
        IndexStep meaning = index_step(module, type, i, index);
        step.kind = STEP_OFFSET;
        step.stride = meaning.stride;
        step.second = meaning.is_member ? decoder->one : operand_slot(decoder, step.inst, i);
        step.width = meaning.is_member ? 64 : operand_width(decoder, step.inst, i);
        type = meaning.selected;
        if (index == 0)
            continue;
        emit(decoder, step);
        step.first = step.result;
    }
    if (step.first != step.result)
        emit(decoder, (Step){.kind = STEP_MOVE, .inst = step.inst, .result = step.result, .first = step.first});
    return true;
}

static uint8_t access_kind(const Decoder *decoder, Step *step, StepKind one_byte, uint8_t width)
{
    const Inst *inst = inst_at(decoder->function, step->inst);
    uint64_t promises = ATTACHMENT_BIT(ATTACH_RANGE) | ATTACHMENT_BIT(ATTACH_NONNULL) | ATTACHMENT_BIT(ATTACH_ALIGN) |
                        ATTACHMENT_BIT(ATTACH_NOUNDEF) | ATTACHMENT_BIT(ATTACH_DEREFERENCEABLE) |
                        ATTACHMENT_BIT(ATTACH_DEREFERENCEABLE_OR_NULL);
    if (decoder->machine->mode != MODE_PROGRAM || width < 8 || !is_power_of_two(width) ||
        decoder->module->layout.is_big_endian ||
        attachments_only(decoder->module, attachments_of(decoder->function, step->inst), promises))
        return STEP_GENERAL;
    step->alignment_mask = decoder->machine->allows_misalignment ? 0 : (uint32_t)(alignment_bytes(inst->alignment) - 1);
    return (uint8_t)(one_byte + floor_log2(width / 8));
}

static uint8_t compare_kind(const Decoder *decoder, Step *step)
{
    const Function *function = decoder->function;
    bool is_on_pointers = is_pointer_type(decoder->module, type_of(function, operand(function, step->inst, 0)));
    step->width = operand_width(decoder, step->inst, 0);
    step->predicate = inst_at(function, step->inst)->predicate;
    if (!step->width || (is_on_pointers && decoder->machine->mode == MODE_WIDEST))
        return STEP_GENERAL;
    return branch_condition(function, next_inst(function, step->inst)) == step->inst ? STEP_COMPARE_AND_BRANCH
                                                                                     : STEP_COMPARE;
}

/* Chooses the quickest kind for a step whose slots and result width are filled in. */
static uint8_t choose_kind(const Decoder *decoder, Step *step)
{
    Opcode opcode = opcode_of(decoder->function, step->inst);
    switch (opcode) {
    case OP_LOAD: return access_kind(decoder, step, STEP_LOAD_1, step->width);
    case OP_STORE: return access_kind(decoder, step, STEP_STORE_1, operand_width(decoder, step->inst, 0));
    case OP_ICMP: return compare_kind(decoder, step);
    case OP_SELECT: return step->width && !step->flags ? STEP_SELECT : STEP_GENERAL;
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
        step->result_width = step->width;
        step->width = operand_width(decoder, step->inst, 0);
        return step->width && step->result_width ? opcode : STEP_GENERAL;
    default: break;
    }
    if (step->width && opcode_info[opcode].form == FORM_FLOAT_BINARY && !step->flags &&
        decoder->machine->mode == MODE_PROGRAM) {
        step->real_operation = opcode - OP_FADD;
        step->width = real_format(type_of(decoder->function, step->inst));
        return STEP_REAL_BINARY;
    }
    return step->width && opcode_info[opcode].form == FORM_INTEGER_BINARY ? opcode : STEP_GENERAL;
}

static int compare_cases(const void *a, const void *b)
{
    uint64_t left = ((const Step *)a)->case_value, right = ((const Step *)b)->case_value;
    return (left > right) - (left < right);
}

/* Targets are blocks here, until link_targets. */
static void emit_terminator(Decoder *decoder, Step step, uint32_t cost)
{
    const Function *function = decoder->function;
    IdSpan targets = targets_of(function, step.inst);
    Opcode opcode = opcode_of(function, step.inst);
    Step jump = {.kind = STEP_JUMP,
                 .inst = step.inst,
                 .cost = cost,
                 .first = step.first,
                 .target = targets.count ? targets.items[0] : NO_BLOCK};
    if (opcode == OP_BR && targets.count == 2) {
        jump.kind = STEP_BRANCH;
        jump.other_target = targets.items[1];
    } else if (opcode == OP_SWITCH && operand_width(decoder, step.inst, 0)) {
        jump.kind = STEP_SWITCH;
        jump.case_count = targets.count - 1;
    } else if (opcode != OP_BR) {
        emit(decoder, step);
        if (!is_call_opcode(opcode))
            return;
    }
    emit(decoder, jump);
    if (jump.kind != STEP_SWITCH)
        return;
    for (uint32_t i = 1; i < targets.count; i++) {
        uint64_t value = constant_at(decoder->module, operand(function, step.inst, i))->bits;
        emit(decoder, (Step){.kind = STEP_JUMP, .inst = step.inst, .target = targets.items[i], .case_value = value});
    }
    qsort(decoder->code->steps.items + decoder->code->steps.count - jump.case_count, jump.case_count, sizeof(Step),
          compare_cases);
}

static void emit_block(Decoder *decoder, BlockId block)
{
    const Function *function = decoder->function;
    uint32_t first = decoder->code->block_steps[block] = decoder->code->steps.count;
    const Host *host = decoder->machine->host;
    if (host->waits_at && host->waits_at(decoder->machine, function, block))
        emit(decoder, (Step){.kind = STEP_WAIT, .inst = block_at(function, block)->first});
    for_each_inst (inst, function, block) {
        note_local_operands(decoder, inst);
        const Inst *described = inst_at(function, inst);
        Step step = {.kind = STEP_GENERAL,
                     .width = word_width(decoder, described->type),
                     .flags = described->flags,
                     .inst = inst,
                     .result = decoder->code->value_slots[inst],
                     .first = operand_slot(decoder, inst, 0),
                     .second = operand_slot(decoder, inst, 1),
                     .third = operand_slot(decoder, inst, 2)};
        if (is_terminator_opcode(described->opcode)) {
            emit_terminator(decoder, step, decoder->code->steps.count - first + 1);
        } else if (described->opcode == OP_GEP ? !emit_offsets(decoder, step)
                                               : described->opcode != OP_PHI || described->flags) {
            step.kind = choose_kind(decoder, &step);
            emit(decoder, step);
        }
    }
}

/* ---- Edges ---- */

static void emit_moves(Decoder *decoder, Value phi, Slot to, Slot from)
{
    uint32_t size = shape_of(decoder->machine, type_of(decoder->function, phi))->cell_count * (Slot)sizeof(Cell);
    for (Slot offset = 0; offset < size; offset += sizeof(Cell))
        emit(decoder, (Step){.kind = STEP_MOVE, .inst = phi, .result = to + offset, .first = from + offset});
}

static void emit_edge(Decoder *decoder, BlockId from, BlockId to, uint32_t guess)
{
    const Function *function = decoder->function;
    Code *code = decoder->code;
    map_put(&decoder->machine->arena, &code->edges, key_pair(from, to), code->steps.count);
    bool reads_own_phi = false;
    for_each_phi (phi, function, to) {
        Value incoming = operand(function, phi, phi_index(function, phi, from, guess));
        reads_own_phi |=
            opcode_of(function, incoming) == OP_PHI && block_of(function, incoming) == to && incoming != phi;
    }
    uint32_t first = code->steps.count;
    for_each_phi (phi, function, to)
        emit_moves(decoder, phi, (reads_own_phi ? decoder->staging : code->value_slots)[phi],
                   operand_slot(decoder, phi, phi_index(function, phi, from, guess)));
    if (reads_own_phi)
        for_each_phi (phi, function, to)
            emit_moves(decoder, phi, code->value_slots[phi], decoder->staging[phi]);
    emit(decoder, (Step){.kind = STEP_JUMP,
                         .inst = terminator_of(function, from),
                         .cost = (code->steps.count - first) / 4,
                         .target = code->block_steps[to]});
}

uint32_t edge_step(const Code *code, BlockId from, BlockId to)
{
    uint32_t moves = map_get(&code->edges, key_pair(from, to));
    return moves ? moves : code->block_steps[to];
}

static void link_targets(Decoder *decoder)
{
    const Function *function = decoder->function;
    Code *code = decoder->code;
    uint32_t count = code->steps.count;
    for_each_block (block, function) {
        Value first = block_at(function, block)->first;
        for (uint32_t i = 0; opcode_of(function, first) == OP_PHI && i < phi_blocks(function, first).count; i++)
            emit_edge(decoder, phi_blocks(function, first).items[i], block, i);
    }
    for (Step *step = code->steps.items; step < code->steps.items + count; step++) {
        if (step->kind == STEP_JUMP || step->kind == STEP_BRANCH || step->kind == STEP_SWITCH)
            step->target = edge_step(code, block_of(function, step->inst), step->target);
        if (step->kind == STEP_BRANCH)
            step->other_target = edge_step(code, block_of(function, step->inst), step->other_target);
    }
}

Code *decode_function(Machine *machine, const Global *global)
{
    const Function *function = global->body;
    Arena *arena = &machine->arena;
    if (attribute_value(machine->module, attributes_at(machine->module, global->attributes, FUNCTION_PLACE),
                        ATTR_VSCALE_RANGE, 0) >>
        32 > 1)
        for (Value value = 1; value < function->value_count; value++)
            if (inst_at(function, value)->opcode != OP_ERASED &&
                (type_at(machine->module, type_of(function, value))->is_scalable ||
                 intrinsic_of(function, value) == INTRINSIC_VSCALE))
                machine_stop(machine, STOP_UNSUPPORTED, "only a vscale of 1 is modelled");
    Code *code = arena_alloc(arena, sizeof *code);
    *code = (Code){
        .function = function,
        .global = global,
        .value_slots = arena_zeroed(arena, function->value_count, sizeof(Slot)),
        .operand_slots = arena_zeroed(arena, function->operand_count, sizeof(Slot)),
        .block_steps = arena_zeroed(arena, function->block_count, sizeof(uint32_t)),
        .starts_dead = bitset_new(arena, function->value_count),
        .may_flush_subnormals = may_flush_subnormals(function),
    };
    Decoder decoder = {.machine = machine, .module = machine->module, .function = function, .code = code};
    decoder.staging = arena_array(&machine->scratch, function->value_count, sizeof(Slot));
    assign_slots(&decoder);
    for_each_block (block, function)
        emit_block(&decoder, block);
    link_targets(&decoder);
    return code;
}
