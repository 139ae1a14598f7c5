/* The means of lowering: a builder that folds, calls to the runtime, temporaries, and new control flow. */
#include "analysis/pointers.h"
#include "codegen/legalize/steps.h"
#include "ir/cfg.h"
#include "ir/fold.h"

/* ---- Folding. Halves of wide numbers are often zero, so this is what makes the general expansions good. ---- */

static Value fold_numbers(Legalizer *legalizer, Value inst)
{
    const Inst *shape = inst_at(legalizer->function, inst);
    IdSpan operands = operands_of(legalizer->function, inst);
    for_each (used, &operands) {
        if (!is_constant(*used) ||
            (legalizer->is_strict && !integer_width(legalizer->module, value_type(legalizer, *used))))
            return NO_VALUE;
    }
    if (legalizer->is_strict && !integer_width(legalizer->module, shape->type))
        return NO_VALUE;
    Value folded = fold_operation(legalizer->module, legalizer->scratch, shape, operands);
    return folded && !needs_instructions(legalizer->module, folded) ? folded : NO_VALUE;
}

static Value fold_identity(Legalizer *legalizer, Value inst, Opcode opcode)
{
    const Module *module = legalizer->module;
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    if (is_constant(left) && opcode_has(opcode, TRAIT_COMMUTATIVE)) {
        set_operand(legalizer->function, inst, 0, right);
        set_operand(legalizer->function, inst, 1, left);
        SWAP(left, right);
    }
    if (!is_constant(right))
        return opcode_has(opcode, TRAIT_SHIFT) && is_zero(module, left) ? left : NO_VALUE;
    if (opcode_has(opcode, TRAIT_DIVISION))
        return NO_VALUE;
    if (is_zero(module, right))
        return opcode == OP_AND || opcode == OP_MUL ? right : left;
    if (opcode == OP_MUL && is_splat_of(module, right, 1))
        return left;
    if ((opcode == OP_AND || opcode == OP_OR) && is_all_ones(module, right))
        return opcode == OP_AND ? left : right;
    return NO_VALUE;
}

static Value fold_round_trip(const Legalizer *legalizer, Value inst, Opcode opcode)
{
    Value source = input(legalizer, inst, 0);
    Opcode inner = opcode_of(legalizer->function, source);
    bool undoes = opcode == OP_BITCAST ? inner == OP_BITCAST : inner == OP_ZEXT || inner == OP_SEXT;
    if (!undoes || value_type(legalizer, input(legalizer, source, 0)) != value_type(legalizer, inst))
        return NO_VALUE;
    return input(legalizer, source, 0);
}

static Value fold_select(const Legalizer *legalizer, Value inst)
{
    Value condition = input(legalizer, inst, 0);
    if (condition == TRUE_VALUE || input(legalizer, inst, 1) == input(legalizer, inst, 2))
        return input(legalizer, inst, 1);
    return condition == FALSE_VALUE ? input(legalizer, inst, 2) : NO_VALUE;
}

static Value fold_part(Legalizer *legalizer, Value inst)
{
    Value whole = input(legalizer, inst, 0);
    bool is_known = is_constant(whole) || opcode_of(legalizer->function, whole) == OP_JOIN;
    return is_known ? get_part(legalizer, whole, (uint32_t)immediate_input(legalizer, inst, 1)) : NO_VALUE;
}

Value fold_built(void *state, Value inst)
{
    Legalizer *legalizer = state;
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (opcode == OP_PART)
        return fold_part(legalizer, inst);
    if (opcode < OP_ADD || opcode > OP_SELECT)
        return NO_VALUE;
    Value folded = fold_numbers(legalizer, inst);
    if (folded)
        return folded;
    switch (opcode) {
    case OP_ADD ... OP_XOR: return fold_identity(legalizer, inst, opcode);
    case OP_TRUNC:
    case OP_BITCAST: return fold_round_trip(legalizer, inst, opcode);
    case OP_SELECT: return fold_select(legalizer, inst);
    default: return NO_VALUE;
    }
}

/* ---- Operations ---- */

IdSpan inputs_of(Legalizer *legalizer, Value inst)
{
    const Function *function = legalizer->function;
    return span_copy(legalizer->scratch,
                     is_call(function, inst) ? call_arguments(function, inst) : operands_of(function, inst));
}

Value rebuild(Legalizer *legalizer, Value inst, TypeId type, IdSpan operands)
{
    Inst shape = *inst_at(legalizer->function, inst);
    shape.type = type;
    Value first_new = legalizer->function->value_count;
    Value built = shape.opcode == OP_CALL
                      ? build_intrinsic(&legalizer->builder, intrinsic_of(legalizer->function, inst), type, operands)
                      : build(&legalizer->builder, shape, operands, NO_IDS);
    if (shape.opcode == OP_CALL)
        inst_at(legalizer->function, built)->flags = shape.flags;
    MetadataId accuracy = attachment_of(legalizer->function, inst, ATTACH_FPMATH);
    if (accuracy && built == first_new)
        set_attachment(legalizer->function, built, ATTACH_FPMATH, accuracy);
    return built;
}

Value apply(Legalizer *legalizer, Intrinsic intrinsic, IdSpan arguments)
{
    TypeId type = value_type(legalizer, arguments.items[0]);
    Value known = map_get(&legalizer->intrinsics, key_pair(intrinsic, type));
    if (known)
        return build_call(&legalizer->builder, as_global(legalizer->module, known), arguments);
    Value call = build_intrinsic(&legalizer->builder, intrinsic, type, arguments);
    map_put(legalizer->scratch, &legalizer->intrinsics, key_pair(intrinsic, type),
            callee_of(legalizer->function, call));
    return call;
}

Value make_pair(Legalizer *legalizer, TypeId type, Value first, Value second)
{
    Value half = build_insert_value(&legalizer->builder, poison_constant(legalizer->module, type), first, 0);
    return build_insert_value(&legalizer->builder, half, second, 1);
}

/* ---- Memory ---- */

Value stack_temporary(Legalizer *legalizer, uint64_t size, Alignment alignment)
{
    Function *function = legalizer->function;
    Builder at_entry = plain_builder(function, block_at(function, function->entry)->first);
    return build_alloca(&at_entry, array_type(legalizer->module, I8_TYPE, size), alignment);
}

Value temporary_for(Legalizer *legalizer, TypeId type)
{
    return stack_temporary(legalizer, allocation_size(legalizer->module, type),
                           type_layout(legalizer->module, type)->abi);
}

static Inst piece_shape(const Legalizer *legalizer, Value model, TypeId type, uint64_t offset)
{
    Inst shape = *inst_at(legalizer->function, model);
    shape.type = type;
    shape.alignment = alignment_at_offset(shape.alignment, offset);
    return shape;
}

Value load_piece(Legalizer *legalizer, Value model, TypeId type, uint64_t offset)
{
    Value pointer = build_byte_offset(&legalizer->builder, 0, input(legalizer, model, 0), (int64_t)offset);
    return build(&legalizer->builder, piece_shape(legalizer, model, type, offset), IDS(pointer), NO_IDS);
}

void store_piece(Legalizer *legalizer, Value model, Value value, uint64_t offset)
{
    Value pointer = build_byte_offset(&legalizer->builder, 0, input(legalizer, model, 1), (int64_t)offset);
    build(&legalizer->builder, piece_shape(legalizer, model, VOID_TYPE, offset), IDS(value, pointer), NO_IDS);
}

/* ---- The runtime ---- */

/* The module may have the name already, at any type. The linker will take that for the function, unless it is private.
 * Then the name is given in its verbatim form, which is the same symbol. */
static const Global *runtime_symbol(Legalizer *legalizer, Text name, TypeId type)
{
    Module *module = legalizer->module;
    const Global *symbol = declare_function(module, name, type, 0);
    if (!symbol) {
        lock_acquire(&module->lock);
        symbol = find_global(module, name);
        lock_release(&module->lock);
    }
    if (symbol->linkage != LINKAGE_PRIVATE || name.bytes[0] == '\1')
        return symbol;
    return runtime_symbol(legalizer, arena_format(legalizer->scratch, "\1" TEXT_FORMAT, TEXT_ARGUMENT(name)), type);
}

Value call_runtime(Legalizer *legalizer, const char *name, TypeId result, IdSpan arguments)
{
    if (!legalizer->legality->has_library)
        refuse(legalizer->compilation, legalizer->current, "an operation that needs the library function %s", name);
    Module *module = legalizer->module;
    Value *operands = arena_array(legalizer->scratch, arguments.count + 1, sizeof *operands);
    copy_bytes(operands, arguments.items, arguments.count * sizeof *operands);
    TypeId type = type_of_call(legalizer->function, result, arguments);
    operands[arguments.count] = runtime_symbol(legalizer, text_from(name), type)->value;
    Inst shape = {
        .opcode = OP_CALL, .type = result, .signature = intern_signature(module, (Signature){.type = type}, NULL)};
    return build(&legalizer->builder, shape, (IdSpan){operands, arguments.count + 1}, NO_IDS);
}

Value replace_by_runtime(Legalizer *legalizer, Value inst, const char *name, TypeId result, IdSpan arguments)
{
    Value call = call_runtime(legalizer, name, result, arguments);
    const Inst *replaced = inst_at(legalizer->function, inst);
    if (replaced->opcode != OP_CALL || replaced->tail_kind == TAIL_MAY)
        inst_at(legalizer->function, call)->tail_kind = TAIL_MAY;
    return replaced->type == VOID_TYPE ? LOWERED : call;
}

const char *math_function_name(Legalizer *legalizer, const char *name, TypeId type)
{
    const char *suffix = type == FLOAT_TYPE ? "f" : type == X86_FP80_TYPE ? "l" : type == FP128_TYPE ? "f128" : "";
    return arena_format(legalizer->scratch, "%s%s", name, suffix).bytes;
}

/* ---- Control flow ---- */

static void retarget(Function *function, BlockId from, BlockId old_target, BlockId new_target)
{
    Value terminator = terminator_of(function, from);
    set_target(function, terminator, span_find(targets_of(function, terminator), old_target), new_target);
}

/* Moves what comes before `inst` to a new block. A long block that is split again and again, from the top down, then
 * takes linear time. Only for a block made here, which few branches lead to. */
static void split_off_head(Function *function, Value inst)
{
    BlockId tail = block_of(function, inst), head = add_block(function, block_at(function, tail)->previous, NO_STRING);
    while (block_at(function, tail)->first != inst)
        move_to_end(function, block_at(function, tail)->first, head);
    while (predecessors_of(function, tail).count)
        retarget(function, predecessors_of(function, tail).items[0], tail, head);
    Builder builder = plain_builder(function, inst);
    position_at_end(&builder, head);
    build_jump(&builder, tail);
}

/* An alloca has a fixed place only in the entry block. */
static void raise_static_allocas(Function *function, Value from)
{
    for (Value inst = from, next; inst; inst = next) {
        next = next_inst(function, inst);
        if (is_static_alloca(function, inst))
            move_before(function, inst, block_at(function, function->entry)->first);
    }
}

/* Makes `inst` start a block, and returns the jump to it. */
static Value split_before(Legalizer *legalizer, Value inst)
{
    Function *function = legalizer->function;
    BlockId block = block_of(function, inst);
    if (block == function->entry)
        raise_static_allocas(function, next_inst(function, inst));
    if (block >= legalizer->first_new_block)
        split_off_head(function, inst);
    else
        split_block_before(function, inst, NO_STRING);
    return terminator_of(function, single_predecessor(function, block_of(function, inst)));
}

static void move_builder(Legalizer *legalizer, Value before)
{
    legalizer->builder.block = block_of(legalizer->function, before);
    legalizer->builder.before = before;
}

/* An empty block on the way to the builder's place. */
static Region open_region(Legalizer *legalizer)
{
    Function *function = legalizer->function;
    Region region = {.resume = legalizer->builder.before};
    region.entry = split_before(legalizer, region.resume);
    BlockId body = add_block(function, block_of(function, region.entry), NO_STRING);
    set_target(function, region.entry, 0, body);
    position_at_end(&legalizer->builder, body);
    region.exit = build_jump(&legalizer->builder, block_of(function, region.resume));
    move_builder(legalizer, region.exit);
    return region;
}

static BlockId first_block_of(const Legalizer *legalizer, Region region)
{
    return targets_of(legalizer->function, region.entry).items[0];
}

Region begin_if(Legalizer *legalizer, Value condition)
{
    Region region = open_region(legalizer);
    set_operands(legalizer->function, region.entry, IDS(condition),
                 IDS(first_block_of(legalizer, region), block_of(legalizer->function, region.resume)));
    return region;
}

Value end_if(Legalizer *legalizer, Region region, Value if_taken, Value otherwise)
{
    Function *function = legalizer->function;
    move_builder(legalizer, region.resume);
    if (!if_taken)
        return NO_VALUE;
    Value phi = add_phi(function, block_of(function, region.resume), value_type(legalizer, if_taken), NO_STRING);
    add_phi_entry(function, phi, if_taken, block_of(function, region.exit));
    add_phi_entry(function, phi, otherwise, block_of(function, region.entry));
    return phi;
}

Region begin_loop(Legalizer *legalizer)
{
    return open_region(legalizer);
}

Value loop_variable(Legalizer *legalizer, Region loop, Value initial)
{
    Function *function = legalizer->function;
    Value phi = add_phi(function, first_block_of(legalizer, loop), value_type(legalizer, initial), NO_STRING);
    add_phi_entry(function, phi, initial, block_of(function, loop.entry));
    return phi;
}

void set_next_value(Legalizer *legalizer, Value variable, Value next)
{
    add_phi_entry(legalizer->function, variable, next, legalizer->builder.block);
}

void end_loop(Legalizer *legalizer, Region loop, Value repeats)
{
    set_operands(legalizer->function, loop.exit, IDS(repeats),
                 IDS(first_block_of(legalizer, loop), block_of(legalizer->function, loop.resume)));
    move_builder(legalizer, loop.resume);
}
