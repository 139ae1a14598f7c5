/* Writes the record of one instruction. decode_instruction.c reads it back. */
#include "bitcode/body_encoder.h"

static inline void add(BodyEncoder *body, uint64_t field)
{
    add_field(&body->encoder->bits, field);
}

static inline void emit(BodyEncoder *body, uint32_t code)
{
    emit_record(&body->encoder->bits, code);
}

static inline __attribute__((always_inline)) void emit_as(BodyEncoder *body, BodyForm form)
{
    emit_in_form(&body->encoder->bits, body_forms, form);
}

static inline __attribute__((always_inline)) void emit_either(BodyEncoder *body, bool is_long, BodyForm long_form,
                                                              BodyForm short_form)
{
    if (is_long)
        emit_as(body, long_form);
    else
        emit_as(body, short_form);
}

static inline uint32_t value_number(const BodyEncoder *body, Value value)
{
    /* The table is chosen without a branch, since constants and locals alternate at random. */
    const uint32_t *table = is_constant(value) ? body->encoder->numbering->values.places.items : body->numbers;
    return table[value & ~CONSTANT_TAG] - is_constant(value);
}

static inline void add_value(BodyEncoder *body, Value value)
{
    add(body, body->next_number - value_number(body, value));
}

static inline void add_type_of(BodyEncoder *body, Value value)
{
    add_type(body->encoder, type_of(body->function, value));
}

static inline void add_typed_value(BodyEncoder *body, Value value)
{
    add_value(body, value);
    if (UNLIKELY(value_number(body, value) >= body->next_number))
        add_type_of(body, value);
}

static void add_typed_values(BodyEncoder *body, const Value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add_typed_value(body, values[i]);
}

static inline void add_blocks(BodyEncoder *body, const BlockId *blocks, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add(body, blocks[i] - 1);
}

/* Returns whether there are any. */
static inline bool add_flags(BodyEncoder *body, const Inst *inst)
{
    uint64_t flags = inst->flags ? flags_to_bitcode(inst->opcode, inst->flags) : 0;
    if (flags)
        add(body, flags);
    return flags;
}

/* ---- Calls ---- */

static void add_metadata_value(BodyEncoder *body, Value value)
{
    const Encoder *encoder = body->encoder;
    uint32_t number = is_constant(value)
                          ? number_in(&encoder->numbering->metadata, constant_at(encoder->module, value)->detail)
                          : body->numbers[value];
    add(body, body->next_number - number);
}

static void encode_bundles(BodyEncoder *body, const Signature *signature, const Value *operands)
{
    for (uint32_t i = 0; i < signature->bundle_count; i++) {
        add(body, number_in(&body->encoder->numbering->bundle_tags, signature->bundles[i].tag));
        for (const Value *end = operands + signature->bundles[i].operand_count; operands != end; operands++) {
            if (type_of(body->function, *operands) == METADATA_TYPE) {
                add(body, BUNDLE_METADATA_MARK);
                add_metadata_value(body, *operands);
            } else {
                add_typed_value(body, *operands);
            }
        }
        emit(body, FN_BUNDLE);
    }
}

static void add_call_marks(BodyEncoder *body, Value call, uint32_t convention)
{
    static const uint32_t tail_marks[] = {
        [TAIL_MAY] = CALL_TAIL, [TAIL_MUST] = CALL_TAIL | CALL_MUST_TAIL, [TAIL_NEVER] = CALL_NO_TAIL};
    const Inst *inst = inst_at(body->function, call);
    uint32_t marks = convention << CALL_CONVENTION_SHIFT | CALL_HAS_TYPE;
    if (inst->opcode == OP_CALL) {
        add(body, marks | tail_marks[inst->tail_kind] | (inst->flags & FAST_MATH_FLAGS ? CALL_HAS_FLAGS : 0));
        add_flags(body, inst);
        return;
    }
    IdSpan targets = targets_of(body->function, call);
    add(body, inst->opcode == OP_INVOKE ? convention | INVOKE_HAS_TYPE : marks);
    add_blocks(body, targets.items, 1);
    if (inst->opcode == OP_CALLBR)
        add(body, targets.count - 1);
    add_blocks(body, targets.items + 1, targets.count - 1);
}

static void encode_call(BodyEncoder *body, Value call)
{
    const Signature *signature = signature_of(body->function, call);
    IdSpan arguments = call_arguments(body->function, call),
           parameters = type_members(body->encoder->module, signature->type);
    encode_bundles(body, signature, arguments.items + arguments.count);
    add(body, reference_to(&body->encoder->numbering->attribute_lists, signature->attributes));
    add_call_marks(body, call, signature->calling_convention);
    add_type(body->encoder, signature->type);
    add_typed_value(body, callee_of(body->function, call));
    for (uint32_t i = 0; i < parameters.count; i++) {
        if (UNLIKELY(parameters.items[i] == METADATA_TYPE))
            add_metadata_value(body, arguments.items[i]);
        else
            add_value(body, arguments.items[i]);
    }
    add_typed_values(body, arguments.items + parameters.count, arguments.count - parameters.count);
    Opcode opcode = opcode_of(body->function, call);
    if (opcode == OP_CALL)
        emit_as(body, CALL_FORM);
    else
        emit(body, opcode == OP_INVOKE ? FN_INVOKE : FN_CALLBR);
}

/* ---- Memory ---- */

static void add_atomicity(BodyEncoder *body, const Inst *inst)
{
    ADD_FIELDS(body->encoder, inst->ordering, number_in(&body->encoder->numbering->sync_scopes, inst->sync_scope));
}

static inline __attribute__((always_inline)) void finish_access(BodyEncoder *body, const Inst *inst, BodyForm form,
                                                                uint32_t atomic_code)
{
    add(body, inst->alignment);
    add(body, !!(inst->flags & FLAG_VOLATILE));
    if (LIKELY(inst->ordering == NOT_ATOMIC)) {
        emit_as(body, form);
    } else {
        add_atomicity(body, inst);
        emit(body, atomic_code);
    }
}

static void encode_atomic_update(BodyEncoder *body, const Inst *inst, const Value *operands)
{
    add_typed_values(body, operands, 2);
    if (inst->opcode == OP_CMPXCHG)
        add_value(body, operands[2]);
    else
        add(body, inst->rmw_operation);
    add(body, !!(inst->flags & FLAG_VOLATILE));
    add_atomicity(body, inst);
    if (inst->opcode == OP_CMPXCHG)
        ADD_FIELDS(body->encoder, inst->failure_ordering, !!(inst->flags & FLAG_WEAK));
    add(body, inst->alignment);
    emit(body, inst->opcode == OP_CMPXCHG ? FN_CMPXCHG : FN_ATOMICRMW);
}

static void encode_alloca(BodyEncoder *body, const Inst *inst, Value count)
{
    const Module *module = body->encoder->module;
    add_type(body->encoder, inst->element_type);
    add_type_of(body, count);
    add(body, value_number(body, count));
    add(body, (inst->alignment & low_bits(ALLOCA_LOW_BITS)) | inst->alignment >> ALLOCA_LOW_BITS << ALLOCA_HIGH_SHIFT |
                  ALLOCA_HAS_TYPE | (inst->flags & FLAG_INALLOCA ? ALLOCA_INALLOCA : 0) |
                  (inst->flags & FLAG_SWIFTERROR ? ALLOCA_SWIFTERROR : 0));
    if (type_at(module, inst->type)->address_space != module->layout.alloca_address_space)
        add(body, type_at(module, inst->type)->address_space);
    emit_as(body, ALLOCA_FORM);
}

/* ---- The rest ---- */

static void encode_phi(BodyEncoder *body, Value phi)
{
    IdSpan values = operands_of(body->function, phi), blocks = phi_blocks(body->function, phi);
    add_type_of(body, phi);
    for (uint32_t i = 0; i < values.count; i++) {
        add(body, fold_sign((uint64_t)body->next_number - value_number(body, values.items[i])));
        add(body, blocks.items[i] - 1);
    }
    add_flags(body, inst_at(body->function, phi));
    emit_as(body, PHI_FORM);
}

/* These two add the fields of the less common instructions, and return the code. */

static uint32_t gather_terminator(BodyEncoder *body, const Inst *inst, const Value *operands, IdSpan targets)
{
    switch (inst->opcode) {
    case OP_RET:
    case OP_RESUME:
        add_typed_values(body, operands, inst->operand_count);
        return inst->opcode == OP_RET ? FN_RET : FN_RESUME;
    case OP_UNREACHABLE: return FN_UNREACHABLE;
    case OP_SWITCH:
    case OP_INDIRECTBR:
        add_type_of(body, operands[0]);
        add_value(body, operands[0]);
        for (uint32_t i = 0; i < targets.count; i++) {
            if (inst->opcode == OP_SWITCH && i > 0)
                add_constant(body->encoder, operands[i]);
            add_blocks(body, &targets.items[i], 1);
        }
        return inst->opcode == OP_SWITCH ? FN_SWITCH : FN_INDIRECTBR;
    default:
        add_value(body, operands[0]);
        if (inst->opcode == OP_CATCHSWITCH)
            add(body, targets.count - !!(inst->flags & FLAG_HAS_UNWIND_TARGET));
        add_blocks(body, targets.items, targets.count);
        return inst->opcode == OP_CATCHSWITCH ? FN_CATCHSWITCH
               : inst->opcode == OP_CATCHRET  ? FN_CATCHRET
                                              : FN_CLEANUPRET;
    }
}

static uint32_t gather_other(BodyEncoder *body, const Inst *inst, const Value *operands)
{
    const Module *module = body->encoder->module;
    uint32_t count = inst->operand_count;
    switch (inst->opcode) {
    case OP_FNEG:
        add_typed_value(body, operands[0]);
        add(body, 0);
        add_flags(body, inst);
        return FN_UNARY;
    case OP_SELECT:
        add_typed_value(body, operands[1]);
        add_value(body, operands[2]);
        add_typed_value(body, operands[0]);
        add_flags(body, inst);
        return FN_SELECT;
    case OP_FREEZE:
    case OP_EXTRACTELEMENT:
        add_typed_values(body, operands, count);
        return inst->opcode == OP_FREEZE ? FN_FREEZE : FN_EXTRACT_ELEMENT;
    case OP_INSERTELEMENT:
    case OP_SHUFFLEVECTOR:
        add_typed_value(body, operands[0]);
        add_value(body, operands[1]);
        add_typed_value(body, operands[2]);
        return inst->opcode == OP_INSERTELEMENT ? FN_INSERT_ELEMENT : FN_SHUFFLE;
    case OP_EXTRACTVALUE:
    case OP_INSERTVALUE: {
        uint32_t first_index = inst->opcode == OP_EXTRACTVALUE ? 1 : 2;
        add_typed_values(body, operands, first_index);
        for (uint32_t i = first_index; i < count; i++)
            add(body, constant_at(module, operands[i])->bits);
        return inst->opcode == OP_EXTRACTVALUE ? FN_EXTRACT_VALUE : FN_INSERT_VALUE;
    }
    case OP_FENCE: add_atomicity(body, inst); return FN_FENCE;
    case OP_VA_ARG:
        add_type_of(body, operands[0]);
        add_value(body, operands[0]);
        add_type(body->encoder, inst->type);
        return FN_VA_ARG;
    case OP_LANDINGPAD:
        add_type(body->encoder, inst->type);
        ADD_FIELDS(body->encoder, !!(inst->flags & FLAG_CLEANUP), count);
        for (uint32_t i = 0; i < count; i++) {
            add(body, type_kind(module, type_of(body->function, operands[i])) == TYPE_ARRAY);
            add_typed_value(body, operands[i]);
        }
        return FN_LANDINGPAD;
    default:
        assert(inst->opcode == OP_CATCHPAD || inst->opcode == OP_CLEANUPPAD);
        add_value(body, operands[count - 1]);
        add(body, count - 1);
        add_typed_values(body, operands, count - 1);
        return inst->opcode == OP_CATCHPAD ? FN_CATCHPAD : FN_CLEANUPPAD;
    }
}

void encode_instruction(BodyEncoder *body, Value value)
{
    const Inst *inst = inst_at(body->function, value);
    const Value *operands = operands_of(body->function, value).items;
    switch (inst->opcode) {
    case OP_LOAD:
        add_typed_value(body, operands[0]);
        add_type(body->encoder, inst->type);
        finish_access(body, inst, LOAD_FORM, FN_ATOMIC_LOAD);
        break;
    case OP_STORE:
        add_typed_value(body, operands[1]);
        add_typed_value(body, operands[0]);
        finish_access(body, inst, STORE_FORM, FN_ATOMIC_STORE);
        break;
    case OP_GEP:
        add(body, flags_to_bitcode(OP_GEP, inst->flags));
        add_type(body->encoder, inst->element_type);
        add_typed_values(body, operands, inst->operand_count);
        emit_as(body, GEP_FORM);
        break;
    case OP_BR:
        add_blocks(body, targets_of(body->function, value).items, 1 + inst->operand_count);
        if (inst->operand_count)
            add_value(body, operands[0]);
        emit_either(body, inst->operand_count, BRANCH_FORM, JUMP_FORM);
        break;
    case OP_ADD ... OP_FREM:
        add_typed_value(body, operands[0]);
        add_value(body, operands[1]);
        add(body, binary_to_bitcode(inst->opcode));
        emit_either(body, add_flags(body, inst), FLAGGED_BINARY_FORM, BINARY_FORM);
        break;
    case OP_TRUNC ... OP_PTRTOADDR:
        add_typed_value(body, operands[0]);
        add_type(body->encoder, inst->type);
        add(body, inst->opcode - OP_TRUNC);
        emit_either(body, add_flags(body, inst), FLAGGED_CAST_FORM, CAST_FORM);
        break;
    case OP_ICMP:
    case OP_FCMP:
        add_typed_value(body, operands[0]);
        add_value(body, operands[1]);
        add(body, inst->predicate);
        add_flags(body, inst);
        emit_as(body, COMPARE_FORM);
        break;
    case OP_INVOKE ... OP_CALL: encode_call(body, value); break;
    case OP_PHI: encode_phi(body, value); break;
    case OP_ALLOCA: encode_alloca(body, inst, operands[0]); break;
    case OP_CMPXCHG:
    case OP_ATOMICRMW: encode_atomic_update(body, inst, operands); break;
    default:
        emit(body, is_terminator_opcode(inst->opcode)
                       ? gather_terminator(body, inst, operands, targets_of(body->function, value))
                       : gather_other(body, inst, operands));
    }
}
