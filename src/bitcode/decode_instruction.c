/* Reads the record of one instruction. It checks only what it needs to find the result's type: the verifier does the
 * rest. Operands are numbered backwards from the instruction. One that is not yet defined may be followed by its type.
 */
#include "bitcode/decoder.h"
#include "ir/edit.h"
#include "ir/upgrade/upgrade.h"

static inline void add_operand(Decoder *decoder, Value value)
{
    vec_push(decoder->arena, &decoder->stage->operands, value);
}

static inline uint32_t take_relative_number(const Decoder *decoder, Record *record)
{
    return decoder->values.count - (uint32_t)take_field(record);
}

static inline void take_operand(Decoder *decoder, Record *record)
{
    add_operand(decoder, numbered_value(decoder, take_relative_number(decoder, record)));
}

static inline TypeId take_typed_operand(Decoder *decoder, Record *record)
{
    uint32_t number = take_relative_number(decoder, record);
    add_operand(decoder, numbered_value(decoder, number));
    return LIKELY(number < decoder->values.count) ? decoder->values.items[number].type : take_type(decoder, record);
}

static inline void take_block(Decoder *decoder, Record *record)
{
    BodyStage *stage = decoder->stage;
    vec_push(decoder->arena, &stage->blocks,
             (BlockId)take_below(record, stage->function->block_count - 1, "a block") + 1);
}

static void take_blocks(Decoder *decoder, Record *record, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        take_block(decoder, record);
}

/* Moves the first operand to the end. */
static inline void rotate_operands(BodyStage *stage)
{
    Value *items = stage->operands.items;
    for (uint32_t i = 1; i < stage->operands.count; i++)
        SWAP(items[i - 1], items[i]);
}

static inline Flags take_flags(Record *record, Opcode opcode)
{
    uint64_t encoded = take_optional(record);
    return encoded ? flags_from_bitcode(opcode, encoded) : 0;
}

static void require_operand(bool is_right)
{
    if (UNLIKELY(!is_right))
        damaged("an instruction has an operand of the wrong type");
}

/* ---- Calls ---- */

static void take_metadata_operand(Decoder *decoder, Record *record)
{
    uint32_t number = take_relative_number(decoder, record);
    MetadataId metadata = decoder->metadata.items[checked_below(number, decoder->metadata.count, "a metadata node")];
    if (!(metadata & WRAPPED_TAG)) {
        add_operand(decoder, metadata_constant(decoder->module, metadata));
        return;
    }
    WrappedValues wrapped = decoder->wrapped.items[metadata - WRAPPED_TAG];
    Inst shape = {.opcode = OP_AS_METADATA, .type = METADATA_TYPE, .flags = wrapped.is_list ? FLAG_ARGUMENT_LIST : 0};
    add_operand(decoder, append_unlinked(decoder->stage->function, decoder->stage->block, shape,
                                         wrapped_span(decoder, wrapped), NO_IDS));
}

static void decode_bundle(Decoder *decoder, Record *record)
{
    BodyStage *stage = decoder->stage;
    StringId tag = decoder->bundle_tags.items[take_below(record, decoder->bundle_tags.count, "a bundle's tag")];
    while (fields_left(record)) {
        if (record->fields[record->taken] == BUNDLE_METADATA_MARK) {
            take_field(record);
            take_metadata_operand(decoder, record);
        } else {
            take_typed_operand(decoder, record);
        }
    }
    vec_push(decoder->arena, &stage->bundles, (Bundle){tag, stage->operands.count});
    for_each (value, &stage->operands)
        vec_push(decoder->arena, &stage->bundle_operands, *value);
}

static SignatureId make_signature(Decoder *decoder, Signature head)
{
    head.attributes = fitting_attributes(decoder->module, head.attributes, head.type);
    return intern_signature(decoder->module, head, decoder->stage->bundles.items);
}

static SignatureId find_signature(Decoder *decoder, Signature head)
{
    enum { CONVENTION_BITS = 10 };
    if (head.bundle_count || head.type >> (32 - CONVENTION_BITS))
        return make_signature(decoder, head);
    uint64_t key = key_pair(head.attributes, head.type << CONVENTION_BITS | head.calling_convention);
    SignatureId signature = map_get(&decoder->stage->signatures, key);
    if (!signature) {
        signature = make_signature(decoder, head);
        map_put(decoder->arena, &decoder->stage->signatures, key, signature);
    }
    return signature;
}

/* Some intrinsics took the type that they access from a typed pointer, which is their last argument. */
static AttributeListId with_pointee(Decoder *decoder, AttributeListId attributes, DecodedType type, Value callee)
{
    static const char *const prefixes[] = {
        "llvm.aarch64.ldxr.", "llvm.aarch64.ldaxr.", "llvm.aarch64.stxr.", "llvm.aarch64.stlxr.",
        "llvm.arm.ldrex.",    "llvm.arm.ldaex.",     "llvm.arm.strex.",    "llvm.arm.stlex.",
    };
    Module *module = decoder->module;
    const Global *function = as_global(module, callee);
    for (size_t i = 0; function && i < COUNT_OF(prefixes); i++)
        if (text_starts_with(global_name(module, function), text_from(prefixes[i])) &&
            type.pointee <= decoder->types.count)
            return list_with(module, attributes, (AttributePlace)type_members(module, type.type).count - 1,
                             ATTR_ELEMENTTYPE, decoder->types.items[type.pointee - 1].type);
    return attributes;
}

/* The end of all three kinds of call: the function type, the callee and the arguments. */
static Inst take_call(Decoder *decoder, Record *record, Inst inst, uint64_t attributes, uint64_t convention)
{
    BodyStage *stage = decoder->stage;
    Signature head = {
        .type = take_function_type(decoder, record),
        .attributes = optional_entry(&decoder->attribute_lists, attributes, "an attribute list"),
        .calling_convention = convention & CONVENTION_MASK,
        .bundle_count = stage->bundles.count,
    };
    DecodedType decoded = decoder->types.items[record->fields[record->taken - 1]];
    take_typed_operand(decoder, record);
    Value callee = vec_pop(&stage->operands);
    const Type *type = type_at(decoder->module, head.type);
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (UNLIKELY(type->members[i] == METADATA_TYPE))
            take_metadata_operand(decoder, record);
        else
            take_operand(decoder, record);
    }
    while (fields_left(record))
        take_typed_operand(decoder, record);
    if (UNLIKELY(decoded.pointee) && type->member_count)
        head.attributes = with_pointee(decoder, head.attributes, decoded, callee);
    for_each (value, &stage->bundle_operands)
        add_operand(decoder, *value);
    add_operand(decoder, callee);
    inst.type = type->result;
    inst.signature = find_signature(decoder, head);
    stage->bundles.count = stage->bundle_operands.count = 0;
    return inst;
}

static Inst decode_call(Decoder *decoder, Record *record)
{
    uint64_t attributes = take_field(record), marks = take_field(record);
    Inst inst = {.opcode = OP_CALL, .flags = marks & CALL_HAS_FLAGS ? take_flags(record, OP_CALL) : 0};
    inst.tail_kind = marks & CALL_NO_TAIL ? TAIL_NEVER : marks & CALL_MUST_TAIL ? TAIL_MUST : marks & CALL_TAIL;
    return take_call(decoder, record, inst, attributes, marks >> CALL_CONVENTION_SHIFT);
}

static Inst decode_branching_call(Decoder *decoder, Record *record)
{
    uint64_t attributes = take_field(record), marks = take_field(record);
    take_block(decoder, record);
    if (record->code == FN_INVOKE) {
        take_block(decoder, record);
        return take_call(decoder, record, (Inst){.opcode = OP_INVOKE}, attributes, marks);
    }
    take_blocks(decoder, record, take_field(record));
    return take_call(decoder, record, (Inst){.opcode = OP_CALLBR}, attributes, marks >> CALL_CONVENTION_SHIFT);
}

/* ---- Memory ---- */

static Ordering take_ordering(Record *record)
{
    return (Ordering)take_below(record, ORDERING_COUNT, "an atomic ordering");
}

static void take_atomicity(Decoder *decoder, Record *record, Inst *inst)
{
    inst->ordering = take_ordering(record);
    /* A file need not list its scopes. The first is always the thread, and any that is not listed is the system. */
    uint64_t number = take_field(record);
    StringId scope = number < decoder->sync_scopes.count
                         ? decoder->sync_scopes.items[number]
                         : intern_string(decoder->module, number ? TEXT("") : TEXT("singlethread"));
    inst->sync_scope = intern_sync_scope(decoder->module, scope);
}

/* LLVM's writer states every alignment. Others may leave it to the type, as text may. */
static Alignment implied_alignment(Module *module, Opcode opcode, TypeId accessed)
{
    require_operand(type_layout(module, accessed)->is_sized);
    return default_alignment(module, opcode, accessed);
}

static inline Alignment alignment_of(Decoder *decoder, uint64_t encoded, Opcode opcode, TypeId accessed)
{
    return LIKELY(encoded) ? checked_alignment(encoded) : implied_alignment(decoder->module, opcode, accessed);
}

static inline Inst take_access(Decoder *decoder, Record *record, Opcode opcode, TypeId accessed)
{
    Inst inst = {.opcode = opcode, .type = opcode == OP_LOAD ? accessed : VOID_TYPE};
    inst.alignment = alignment_of(decoder, take_field(record), opcode, accessed);
    inst.flags = take_field(record) ? FLAG_VOLATILE : 0;
    if (UNLIKELY(record->code == FN_ATOMIC_LOAD || record->code == FN_ATOMIC_STORE))
        take_atomicity(decoder, record, &inst);
    return inst;
}

static Inst decode_alloca(Decoder *decoder, Record *record)
{
    Inst inst = {.opcode = OP_ALLOCA, .element_type = take_type(decoder, record)};
    take_type(decoder, record);
    add_operand(decoder, numbered_value(decoder, take_field(record)));
    uint64_t marks = take_field(record);
    uint64_t alignment = (marks & low_bits(ALLOCA_LOW_BITS)) | marks >> ALLOCA_HIGH_SHIFT << ALLOCA_LOW_BITS;
    inst.alignment = alignment_of(decoder, alignment, OP_ALLOCA, inst.element_type);
    inst.flags = (marks & ALLOCA_INALLOCA ? FLAG_INALLOCA : 0) | (marks & ALLOCA_SWIFTERROR ? FLAG_SWIFTERROR : 0);
    uint64_t address_space = fields_left(record) ? take_field(record) : decoder->module->layout.alloca_address_space;
    inst.type = pointer_type(decoder->module, checked_address_space(address_space));
    return inst;
}

static Inst decode_cmpxchg(Decoder *decoder, Record *record)
{
    take_typed_operand(decoder, record);
    TypeId type = take_typed_operand(decoder, record);
    require_operand(can_stand(decoder->module, type, IN_STRUCT));
    take_operand(decoder, record);
    Inst inst = {.opcode = OP_CMPXCHG, .type = struct_type(decoder->module, IDS(type, I1_TYPE), false)};
    inst.flags = take_field(record) ? FLAG_VOLATILE : 0;
    take_atomicity(decoder, record, &inst);
    inst.failure_ordering = take_ordering(record);
    inst.flags |= take_field(record) ? FLAG_WEAK : 0;
    inst.alignment = alignment_of(decoder, take_field(record), OP_CMPXCHG, type);
    return inst;
}

static Inst decode_atomicrmw(Decoder *decoder, Record *record)
{
    take_typed_operand(decoder, record);
    Inst inst = {.opcode = OP_ATOMICRMW, .type = take_typed_operand(decoder, record)};
    inst.rmw_operation = take_below(record, RMW_COUNT, "an atomic operation");
    inst.flags = take_field(record) ? FLAG_VOLATILE : 0;
    take_atomicity(decoder, record, &inst);
    inst.alignment = alignment_of(decoder, take_field(record), OP_ATOMICRMW, inst.type);
    return inst;
}

static Inst decode_gep(Decoder *decoder, Record *record)
{
    Module *module = decoder->module;
    Inst inst = {.opcode = OP_GEP, .flags = take_flags(record, OP_GEP)};
    inst.element_type = take_type(decoder, record);
    inst.type = take_typed_operand(decoder, record);
    while (fields_left(record)) {
        TypeId index = take_typed_operand(decoder, record);
        if (UNLIKELY(is_vector_type(module, index)) && is_pointer_type(module, inst.type))
            inst.type = type_shaped_like(module, index, inst.type);
    }
    return inst;
}

/* ---- Values ---- */

static Inst decode_binary(Decoder *decoder, Record *record)
{
    TypeId type = take_typed_operand(decoder, record);
    take_operand(decoder, record);
    Opcode opcode = binary_from_bitcode(take_field(record), is_float_type(scalar_type(decoder->module, type)));
    require_operand(opcode != OP_ERASED);
    return (Inst){.opcode = opcode, .type = type, .flags = take_flags(record, opcode)};
}

static Inst decode_cast(Decoder *decoder, Record *record)
{
    take_typed_operand(decoder, record);
    TypeId type = take_type(decoder, record);
    Opcode opcode = take_cast_opcode(record);
    return (Inst){.opcode = opcode, .type = type, .flags = take_flags(record, opcode)};
}

static Inst decode_compare(Decoder *decoder, Record *record)
{
    TypeId type = type_shaped_like(decoder->module, take_typed_operand(decoder, record), I1_TYPE);
    take_operand(decoder, record);
    Predicate predicate = checked_predicate(take_field(record));
    Opcode opcode = predicate >= ICMP_EQ ? OP_ICMP : OP_FCMP;
    return (Inst){.opcode = opcode, .type = type, .predicate = predicate, .flags = take_flags(record, opcode)};
}

static Inst decode_select(Decoder *decoder, Record *record)
{
    TypeId type = take_typed_operand(decoder, record);
    take_operand(decoder, record);
    take_typed_operand(decoder, record);
    rotate_operands(decoder->stage);
    rotate_operands(decoder->stage);
    return (Inst){.opcode = OP_SELECT, .type = type, .flags = take_flags(record, OP_SELECT)};
}

/* Returns the type of the member. */
static TypeId take_member_path(Decoder *decoder, Record *record, TypeId type)
{
    Module *module = decoder->module;
    do {
        require_operand(is_aggregate_type(module, type));
        uint64_t index = take_below(record, min_unsigned(element_count(module, type), 1ull << 32), "a member's index");
        add_operand(decoder, int_constant(module, I32_TYPE, index));
        type = element_type(module, type, index);
    } while (fields_left(record));
    return type;
}

static Inst decode_vector_operation(Decoder *decoder, Record *record)
{
    Module *module = decoder->module;
    TypeId vector = take_typed_operand(decoder, record), element = scalar_type(module, vector);
    require_operand(element != vector);
    if (record->code != FN_EXTRACT_ELEMENT)
        take_operand(decoder, record);
    TypeId last = take_typed_operand(decoder, record);
    if (record->code == FN_SHUFFLE)
        return (Inst){.opcode = OP_SHUFFLEVECTOR, .type = type_shaped_like(module, last, element)};
    return record->code == FN_EXTRACT_ELEMENT ? (Inst){.opcode = OP_EXTRACTELEMENT, .type = element}
                                              : (Inst){.opcode = OP_INSERTELEMENT, .type = vector};
}

static Inst decode_phi(Decoder *decoder, Record *record)
{
    TypeId type = take_type(decoder, record);
    while (fields_left(record) >= 2) {
        add_operand(decoder, numbered_value(decoder, decoder->values.count - unfold_sign(take_field(record))));
        take_block(decoder, record);
    }
    return (Inst){.opcode = OP_PHI, .type = type, .flags = take_flags(record, OP_PHI)};
}

/* ---- Control and exceptions ---- */

static inline Inst without_result(Opcode opcode)
{
    return (Inst){.opcode = opcode, .type = VOID_TYPE};
}

static Inst decode_multiway_branch(Decoder *decoder, Record *record)
{
    take_type(decoder, record);
    take_operand(decoder, record);
    if (record->code == FN_INDIRECTBR) {
        take_blocks(decoder, record, fields_left(record));
        return without_result(OP_INDIRECTBR);
    }
    take_block(decoder, record);
    while (fields_left(record)) {
        add_operand(decoder, numbered_value(decoder, take_field(record)));
        take_block(decoder, record);
    }
    return without_result(OP_SWITCH);
}

static Inst decode_landingpad(Decoder *decoder, Record *record)
{
    Inst inst = {.opcode = OP_LANDINGPAD, .type = take_type(decoder, record)};
    inst.flags = take_field(record) ? FLAG_CLEANUP : 0;
    for (uint64_t clauses = take_field(record); clauses > 0; clauses--) {
        take_field(record); /* Catch or filter, as the clause's type also says. */
        take_typed_operand(decoder, record);
    }
    return inst;
}

static Inst decode_funclet_instruction(Decoder *decoder, Record *record)
{
    take_operand(decoder, record);
    if (record->code == FN_CATCHPAD || record->code == FN_CLEANUPPAD) {
        for (uint64_t arguments = take_field(record); arguments > 0; arguments--)
            take_typed_operand(decoder, record);
        rotate_operands(decoder->stage);
        return (Inst){.opcode = record->code == FN_CATCHPAD ? OP_CATCHPAD : OP_CLEANUPPAD, .type = TOKEN_TYPE};
    }
    if (record->code == FN_CATCHRET) {
        take_block(decoder, record);
        return without_result(OP_CATCHRET);
    }
    if (record->code == FN_CATCHSWITCH)
        take_blocks(decoder, record, take_field(record));
    bool unwinds = fields_left(record);
    take_blocks(decoder, record, unwinds);
    if (record->code == FN_CLEANUPRET)
        return without_result(OP_CLEANUPRET);
    return (Inst){.opcode = OP_CATCHSWITCH, .type = TOKEN_TYPE, .flags = unwinds ? FLAG_HAS_UNWIND_TARGET : 0};
}

/* Gathers the operands and blocks, and returns the rest. */
static inline Inst decode_shape(Decoder *decoder, Record *record)
{
    Inst inst;
    switch (record->code) {
    case FN_LOAD:
    case FN_ATOMIC_LOAD:
        take_typed_operand(decoder, record);
        return take_access(decoder, record, OP_LOAD, take_type(decoder, record));
    case FN_STORE:
    case FN_ATOMIC_STORE:
        take_typed_operand(decoder, record);
        inst = take_access(decoder, record, OP_STORE, take_typed_operand(decoder, record));
        rotate_operands(decoder->stage);
        return inst;
    case FN_BR:
        take_block(decoder, record);
        if (fields_left(record)) {
            take_block(decoder, record);
            take_operand(decoder, record);
        }
        return without_result(OP_BR);
    case FN_RET:
        if (fields_left(record))
            take_typed_operand(decoder, record);
        return without_result(OP_RET);
    case FN_RESUME: take_typed_operand(decoder, record); return without_result(OP_RESUME);
    case FN_UNARY:
        inst = (Inst){.opcode = OP_FNEG, .type = take_typed_operand(decoder, record)};
        take_below(record, 1, "a unary operation");
        inst.flags = take_flags(record, OP_FNEG);
        return inst;
    case FN_EXTRACT_VALUE:
        return (Inst){.opcode = OP_EXTRACTVALUE,
                      .type = take_member_path(decoder, record, take_typed_operand(decoder, record))};
    case FN_INSERT_VALUE:
        inst = (Inst){.opcode = OP_INSERTVALUE, .type = take_typed_operand(decoder, record)};
        take_typed_operand(decoder, record);
        take_member_path(decoder, record, inst.type);
        return inst;
    case FN_VA_ARG:
        take_type(decoder, record);
        take_operand(decoder, record);
        return (Inst){.opcode = OP_VA_ARG, .type = take_type(decoder, record)};
    case FN_FENCE:
        inst = without_result(OP_FENCE);
        take_atomicity(decoder, record, &inst);
        return inst;
    case FN_FREEZE: return (Inst){.opcode = OP_FREEZE, .type = take_typed_operand(decoder, record)};
    case FN_UNREACHABLE: return without_result(OP_UNREACHABLE);
    case FN_CALL: return decode_call(decoder, record);
    case FN_INVOKE:
    case FN_CALLBR: return decode_branching_call(decoder, record);
    case FN_ALLOCA: return decode_alloca(decoder, record);
    case FN_CMPXCHG: return decode_cmpxchg(decoder, record);
    case FN_ATOMICRMW: return decode_atomicrmw(decoder, record);
    case FN_GEP: return decode_gep(decoder, record);
    case FN_BINARY: return decode_binary(decoder, record);
    case FN_CAST: return decode_cast(decoder, record);
    case FN_COMPARE: return decode_compare(decoder, record);
    case FN_SELECT: return decode_select(decoder, record);
    case FN_EXTRACT_ELEMENT ... FN_SHUFFLE: return decode_vector_operation(decoder, record);
    case FN_PHI: return decode_phi(decoder, record);
    case FN_SWITCH:
    case FN_INDIRECTBR: return decode_multiway_branch(decoder, record);
    case FN_LANDINGPAD: return decode_landingpad(decoder, record);
    case FN_CLEANUPRET ... FN_CATCHSWITCH: return decode_funclet_instruction(decoder, record);
    default: damaged("an instruction has the unknown code %u", record->code);
    }
}

void decode_instruction(Decoder *decoder, Record *record)
{
    BodyStage *stage = decoder->stage;
    if (UNLIKELY(stage->block >= stage->function->block_count))
        damaged("an instruction is in no block");
    stage->operands.count = stage->blocks.count = 0;
    if (UNLIKELY(record->code == FN_BUNDLE)) {
        decode_bundle(decoder, record);
        return;
    }
    Inst shape = decode_shape(decoder, record);
    if (UNLIKELY(stage->bundles.count))
        damaged("an operand bundle has no call");
    stage->last =
        append_unlinked(stage->function, stage->block, shape, SPAN_OF(&stage->operands), SPAN_OF(&stage->blocks));
    vec_push(decoder->arena, &stage->instructions, stage->last);
    stage->block += is_terminator_opcode(shape.opcode);
    if (shape.type != VOID_TYPE)
        define_value(decoder, stage->last, shape.type);
}
