/* The rules that one instruction or constant expression must keep by itself: how many operands, and of which types. */
#include "ir/verify/checker.h"

typedef struct {
    Checker *checker;
    Module *module;
    const Inst *inst;
    const Value *operands;
} Operation;

static inline TypeId operand_type(const Operation *operation, uint32_t index)
{
    return checked_type(operation->checker, operation->operands[index]);
}

static const char *keyword(const Operation *operation)
{
    return opcode_info[operation->inst->opcode].keyword;
}

static inline void require_operands(const Operation *operation, uint32_t least, uint32_t most)
{
    uint32_t count = operation->inst->operand_count;
    require(count >= least && count <= most, "%s has the wrong number of operands", keyword(operation));
}

static inline void require_result(const Operation *operation, TypeId type)
{
    require(operation->inst->type == type, "the result of %s has the wrong type", keyword(operation));
}

static inline void require_pointer(const Operation *operation, uint32_t index)
{
    TypeId type = operand_type(operation, index);
    require(type == PTR_TYPE || is_pointer_type(operation->module, type), "the address for %s must be a pointer",
            keyword(operation));
}

static void defer(const Operation *operation)
{
    Checker *checker = operation->checker;
    vec_push(checker->scratch, &checker->deferred, checker->inst);
}

/* ---- Arithmetic and casts ---- */

static void verify_arithmetic(const Operation *operation)
{
    uint32_t operand_count = operation->inst->opcode == OP_FNEG ? 1 : 2;
    bool is_float = operation->inst->opcode >= OP_FADD;
    require_operands(operation, operand_count, operand_count);
    TypeId type = operation->inst->type;
    require(operand_type(operation, 0) == type && operand_type(operation, operand_count - 1) == type,
            "the operands and the result of %s must have one type", keyword(operation));
    require(is_float ? holds_floats(operation->module, type) : holds_integers(operation->module, type),
            "%s takes %s only", keyword(operation), is_float ? "floating-point values" : "integers");
}

static void verify_compare(const Operation *operation)
{
    const Module *module = operation->module;
    const Inst *inst = operation->inst;
    require_operands(operation, 2, 2);
    TypeId type = operand_type(operation, 0);
    require(type == operand_type(operation, 1), "the operands of %s must have one type", keyword(operation));
    if (inst->opcode == OP_ICMP) {
        require(holds_integers(module, type) || holds_pointers(module, type), "icmp takes integers or pointers");
        require(inst->predicate >= ICMP_EQ && inst->predicate < PREDICATE_END, "icmp has no such predicate");
    } else {
        require(holds_floats(module, type), "fcmp takes floating-point values only");
        require(inst->predicate <= FCMP_TRUE, "fcmp has no such predicate");
    }
    require(scalar_type(module, inst->type) == I1_TYPE && have_same_shape(module, inst->type, type),
            "a comparison gives an i1 for each element");
}

/* For numbers, vectors of them and x86_amx; otherwise 0. */
static uint64_t primitive_bits(const Module *module, TypeId type)
{
    enum { AMX_TILE_BITS = 8192 };
    if (type == X86_AMX_TYPE)
        return AMX_TILE_BITS;
    if (!holds_integers(module, type) && !holds_floats(module, type))
        return 0;
    uint64_t length = is_vector_type(module, type) ? type_at(module, type)->length : 1;
    return length * type_at(module, scalar_type(module, type))->width;
}

static bool is_valid_bitcast(const Module *module, TypeId from, TypeId to)
{
    const Type *source = type_at(module, from), *result = type_at(module, to);
    if (source->kind == TYPE_TARGET)
        return from == to;
    if (source->is_scalable != result->is_scalable)
        return false;
    if (!holds_pointers(module, from))
        return primitive_bits(module, from) != 0 && primitive_bits(module, from) == primitive_bits(module, to);
    return scalar_type(module, from) == scalar_type(module, to) &&
           (source->kind == TYPE_VECTOR ? source->length : 1) == (result->kind == TYPE_VECTOR ? result->length : 1);
}

static bool is_valid_cast(const Module *module, Opcode opcode, TypeId from, TypeId to)
{
    if (opcode == OP_BITCAST)
        return is_valid_bitcast(module, from, to);
    if (!have_same_shape(module, from, to))
        return false;
    from = scalar_type(module, from);
    to = scalar_type(module, to);
    const Type *source = type_at(module, from), *result = type_at(module, to);
    bool from_integer = source->kind == TYPE_INTEGER, to_integer = result->kind == TYPE_INTEGER;
    switch (opcode) {
    case OP_TRUNC: return from_integer && to_integer && source->width > result->width;
    case OP_ZEXT:
    case OP_SEXT: return from_integer && to_integer && source->width < result->width;
    case OP_FPTRUNC: return is_float_type(from) && is_float_type(to) && source->width > result->width;
    case OP_FPEXT: return is_float_type(from) && is_float_type(to) && source->width < result->width;
    case OP_FPTOUI:
    case OP_FPTOSI: return is_float_type(from) && to_integer;
    case OP_UITOFP:
    case OP_SITOFP: return from_integer && is_float_type(to);
    case OP_PTRTOINT: return source->kind == TYPE_POINTER && to_integer;
    case OP_PTRTOADDR:
        return source->kind == TYPE_POINTER && to_integer &&
               result->width == layout_of_pointer(module, from)->index_bits;
    case OP_INTTOPTR: return from_integer && result->kind == TYPE_POINTER;
    default: return source->kind == TYPE_POINTER && result->kind == TYPE_POINTER && from != to;
    }
}

void verify_cast(const Module *module, Opcode opcode, TypeId from, TypeId to)
{
    require(is_valid_cast(module, opcode, from, to), "%s cannot convert between these types",
            opcode_info[opcode].keyword);
}

static void verify_conversion(const Operation *operation)
{
    require_operands(operation, 1, 1);
    verify_cast(operation->module, operation->inst->opcode, operand_type(operation, 0), operation->inst->type);
}

static void verify_freeze(const Operation *operation)
{
    require_operands(operation, 1, 1);
    require_result(operation, operand_type(operation, 0));
}

static void verify_as_metadata(const Operation *operation)
{
    require_operands(operation, 1, 1);
    require_result(operation, METADATA_TYPE);
}

static void verify_select(const Operation *operation)
{
    const Module *module = operation->module;
    require_operands(operation, 3, 3);
    TypeId condition = operand_type(operation, 0), type = operation->inst->type;
    require(operand_type(operation, 1) == type && operand_type(operation, 2) == type,
            "both choices of a select must have its type");
    require(type != TOKEN_TYPE, "a select cannot choose between tokens");
    require(condition == I1_TYPE ||
                (scalar_type(module, condition) == I1_TYPE && have_same_shape(module, condition, type)),
            "the condition of a select must be an i1, or one for each element");
}

static void verify_phi_types(const Operation *operation)
{
    TypeId type = operation->inst->type;
    require(is_value_type(operation->module, type) && !is_token_like(operation->module, type),
            "a phi cannot have this type");
    for (uint32_t i = 0; i < operation->inst->operand_count; i++)
        require(operand_type(operation, i) == type, "the values of a phi must have its type");
}

/* ---- Addresses, aggregates and vectors ---- */

static TypeId indexed_type(const Module *module, TypeId outer, Value index)
{
    const Type *type = type_at(module, outer);
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR)
        return type->element;
    require(type->kind == TYPE_STRUCT, "getelementptr has more indices than its type has levels");
    uint64_t member;
    index = splat_element(module, index);
    require(match_int(module, index, &member) && constant_at(module, index)->type == I32_TYPE,
            "an index into a struct must be an i32 constant");
    require(member < type->member_count, "the struct has no member %u", (unsigned)member);
    return type->members[member];
}

static void verify_gep(const Operation *operation)
{
    Module *module = operation->module;
    const Inst *inst = operation->inst;
    require_operands(operation, 1, UINT32_MAX);
    TypeId base = operand_type(operation, 0), type = inst->element_type;
    require(holds_pointers(module, base), "the base of getelementptr must be a pointer");
    require(is_sized(module, type), "getelementptr cannot index a type that has no size");
    require(type <= PTR_TYPE || type_kind(module, type) != TYPE_STRUCT || !type_layout(module, type)->is_scalable,
            "getelementptr cannot index a struct that holds a scalable vector");
    bool is_vector = false;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        TypeId given = operand_type(operation, i);
        if (is_vector_type(module, given)) {
            is_vector = true;
            require(have_same_shape(module, given, inst->type), "the vectors of getelementptr must have one length");
        }
        require(i == 0 || holds_integers(module, given), "the indices of getelementptr must be integers");
        if (i > 1)
            type = indexed_type(module, type, operation->operands[i]);
    }
    require(is_vector ? scalar_type(module, inst->type) == scalar_type(module, base) : inst->type == base,
            "getelementptr must give the type of its base");
    require(!(inst->flags & FLAG_INBOUNDS) || (inst->flags & FLAG_NSW), "inbounds must come with nusw");
}

static TypeId member_type(const Operation *operation, uint32_t first_index)
{
    const Module *module = operation->module;
    require_operands(operation, first_index + 1, UINT32_MAX);
    TypeId type = operand_type(operation, 0);
    for (uint32_t i = first_index; i < operation->inst->operand_count; i++) {
        uint64_t index;
        require(is_aggregate_type(module, type) && match_int(module, operation->operands[i], &index) &&
                    index < element_count(module, type),
                "the indices of %s do not lead to a member", keyword(operation));
        type = element_type(module, type, index);
    }
    return type;
}

static void verify_extract_value(const Operation *operation)
{
    require_result(operation, member_type(operation, 1));
}

static void verify_insert_value(const Operation *operation)
{
    TypeId member = member_type(operation, 2);
    require(member == operand_type(operation, 1), "insertvalue must be given the type of the member");
    require_result(operation, operand_type(operation, 0));
}

static void verify_lane_access(const Operation *operation)
{
    bool is_insert = operation->inst->opcode == OP_INSERTELEMENT;
    const Module *module = operation->module;
    require_operands(operation, 2 + is_insert, 2 + is_insert);
    TypeId vector = operand_type(operation, 0), element = scalar_type(module, vector);
    require(vector != element && is_integer_type(module, operand_type(operation, 1 + is_insert)),
            "%s takes a vector and an integer index", keyword(operation));
    require(!is_insert || operand_type(operation, 1) == element, "insertelement must be given the type of the element");
    require_result(operation, is_insert ? vector : element);
}

static void verify_shuffle(const Operation *operation)
{
    const Module *module = operation->module;
    require_operands(operation, 3, 3);
    TypeId source = operand_type(operation, 0), result = operation->inst->type, mask_type = operand_type(operation, 2);
    require(is_vector_type(module, source) && operand_type(operation, 1) == source,
            "shufflevector takes two vectors of one type");
    const Type *vector = type_at(module, source);
    Value mask = operation->operands[2];
    require(is_constant(mask) && is_vector_type(module, mask_type) && scalar_type(module, mask_type) == I32_TYPE &&
                type_at(module, mask_type)->is_scalable == vector->is_scalable,
            "the mask of shufflevector must be a constant vector of i32");
    require(scalar_type(module, result) == vector->element && have_same_shape(module, result, mask_type),
            "shufflevector gives an element for each one of its mask");
    const Constant *constant = constant_at(module, mask);
    bool has_lanes = constant->kind == CONSTANT_SPLAT || constant->kind == CONSTANT_AGGREGATE;
    IdSpan lanes = has_lanes ? constant_operands(constant) : (IdSpan){&mask, 1};
    for_each (lane, &lanes) {
        uint64_t index;
        require(is_undef_or_poison(module, *lane) ||
                    (match_int(module, *lane, &index) && index < (vector->is_scalable ? 1 : 2 * vector->length)),
                "the mask of shufflevector selects an element that is not there");
    }
}

/* ---- Memory ---- */

static inline void verify_alignment(const Operation *operation)
{
    require(operation->inst->alignment <= MAX_ALIGNMENT_LOG2 + 1, "an alignment cannot exceed 2^32");
}

static void verify_alloca(const Operation *operation)
{
    Module *module = operation->module;
    const Inst *inst = operation->inst;
    require_operands(operation, 1, 1);
    verify_alignment(operation);
    require(is_sized(module, inst->element_type) && inst->element_type != X86_AMX_TYPE,
            "alloca cannot hold x86_amx, or a type that has no size");
    require(can_be_placed(operation->checker, inst->element_type, TYPE_CAN_BE_LOCAL),
            "this target type cannot be on the stack");
    require(is_integer_type(module, operand_type(operation, 0)), "the count of an alloca must be an integer");
    require(is_pointer_type(module, inst->type), "alloca must give a pointer");
    if (text_starts_with(module->triple, TEXT("amdgcn")) || text_starts_with(module->triple, TEXT("r600")))
        require(type_at(module, inst->type)->address_space == 5, "on AMDGPU the stack is in address space 5");
    if (inst->flags & FLAG_SWIFTERROR) {
        uint64_t count;
        require(is_pointer_type(module, inst->element_type) && match_int(module, operation->operands[0], &count) &&
                    count == 1,
                "a swifterror alloca must hold one pointer");
        defer(operation);
    }
}

static void verify_atomic_size(const Operation *operation, TypeId type)
{
    require(!type_at(operation->module, type)->is_scalable, "an atomic access must have a fixed size");
    uint64_t bits = type_bits(operation->module, type);
    require(bits >= 8 && is_power_of_two(bits), "the size of an atomic access must be a power of two bytes");
}

static void verify_atomic_access(const Operation *operation, TypeId type, Ordering forbidden)
{
    const Module *module = operation->module;
    const Inst *inst = operation->inst;
    require(inst->ordering != NOT_ATOMIC, "only an atomic access has a synchronization scope");
    require(inst->ordering != forbidden && inst->ordering != ORDERING_ACQ_REL && inst->ordering < ORDERING_COUNT,
            "%s cannot have this ordering", keyword(operation));
    require(holds_integers(module, type) || holds_pointers(module, type) || holds_floats(module, type),
            "an atomic %s takes integers, pointers or floating-point values", keyword(operation));
    verify_atomic_size(operation, type);
}

static inline void verify_access(const Operation *operation, TypeId type, Ordering forbidden)
{
    Module *module = operation->module;
    const Inst *inst = operation->inst;
    require_pointer(operation, inst->operand_count - 1);
    verify_alignment(operation);
    require(is_sized(module, type), "%s cannot access a type that has no size", keyword(operation));
    if (UNLIKELY(inst->ordering != NOT_ATOMIC || inst->sync_scope))
        verify_atomic_access(operation, type, forbidden);
}

static void verify_load(const Operation *operation)
{
    require_operands(operation, 1, 1);
    verify_access(operation, operation->inst->type, ORDERING_RELEASE);
}

static void verify_store(const Operation *operation)
{
    require_operands(operation, 2, 2);
    require_result(operation, VOID_TYPE);
    verify_access(operation, operand_type(operation, 0), ORDERING_ACQUIRE);
}

static void verify_va_arg(const Operation *operation)
{
    require_operands(operation, 1, 1);
    require(is_value_type(operation->module, operation->inst->type), "va_arg must give a value");
}

static TypeId verify_update(const Operation *operation, uint32_t operand_count)
{
    const Inst *inst = operation->inst;
    require_operands(operation, operand_count, operand_count);
    require_pointer(operation, 0);
    verify_alignment(operation);
    require(inst->ordering >= ORDERING_MONOTONIC && inst->ordering < ORDERING_COUNT, "%s must be at least monotonic",
            keyword(operation));
    return operand_type(operation, 1);
}

static void verify_cmpxchg(const Operation *operation)
{
    Module *module = operation->module;
    TypeId type = verify_update(operation, 3);
    Ordering on_failure = operation->inst->failure_ordering;
    require(on_failure == ORDERING_MONOTONIC || on_failure == ORDERING_ACQUIRE || on_failure == ORDERING_SEQ_CST,
            "a failed cmpxchg must be monotonic, acquire or seq_cst");
    require(operand_type(operation, 2) == type, "both values of cmpxchg must have one type");
    require(is_integer_type(module, type) || is_pointer_type(module, type), "cmpxchg takes integers or pointers");
    verify_atomic_size(operation, type);
    require_result(operation, struct_type(module, IDS(type, I1_TYPE), false));
}

static void verify_atomicrmw(const Operation *operation)
{
    const Module *module = operation->module;
    TypeId type = verify_update(operation, 2);
    RmwOperation kind = operation->inst->rmw_operation;
    require(kind < RMW_COUNT, "atomicrmw has no such operation");
    bool fits = is_integer_type(module, type);
    if (kind == RMW_XCHG)
        fits |= is_float_type(type) || is_pointer_type(module, type);
    else if ((kind >= RMW_FADD && kind <= RMW_FMIN) || kind == RMW_FMAXIMUM || kind == RMW_FMINIMUM)
        fits = holds_floats(module, type);
    require(fits, "atomicrmw %s cannot take this type", rmw_keywords[kind]);
    verify_atomic_size(operation, type);
    require_result(operation, type);
}

static void verify_fence(const Operation *operation)
{
    require_operands(operation, 0, 0);
    require_result(operation, VOID_TYPE);
    require(operation->inst->ordering >= ORDERING_ACQUIRE && operation->inst->ordering < ORDERING_COUNT,
            "a fence must be acquire, release, acq_rel or seq_cst");
}

/* ---- Control flow ---- */

static uint32_t target_count(const Operation *operation)
{
    return targets_of(operation->checker->function, operation->checker->inst).count;
}

static inline void require_targets(const Operation *operation, uint32_t least, uint32_t most)
{
    uint32_t count = target_count(operation);
    require(count >= least && count <= most, "%s has the wrong number of successors", keyword(operation));
}

static inline void verify_terminator(const Operation *operation, uint32_t operand_count, uint32_t least, uint32_t most)
{
    require_operands(operation, operand_count, operand_count);
    require_targets(operation, least, most);
    require_result(operation, VOID_TYPE);
}

static void verify_return(const Operation *operation)
{
    uint32_t count = operation->inst->operand_count != 0;
    verify_terminator(operation, count, 0, 0);
    require((count ? operand_type(operation, 0) : VOID_TYPE) == result_type(operation->checker->function),
            "ret does not match the function's result type");
}

static void verify_branch(const Operation *operation)
{
    uint32_t count = operation->inst->operand_count != 0;
    verify_terminator(operation, count, count + 1, count + 1);
    require(count == 0 || operand_type(operation, 0) == I1_TYPE, "the condition of a branch must be an i1");
}

static void verify_switch(const Operation *operation)
{
    const Module *module = operation->module;
    Arena *scratch = operation->checker->scratch;
    uint32_t count = operation->inst->operand_count;
    verify_terminator(operation, count ? count : 1, count, count);
    TypeId type = operand_type(operation, 0);
    require(is_integer_type(module, type), "the value of a switch must be an integer");
    ArenaMark start = arena_mark(scratch);
    Map cases = {0};
    for (uint32_t i = 1; i < count; i++) {
        Value value = operation->operands[i];
        require(is_constant_kind(module, value, CONSTANT_INT) && operand_type(operation, i) == type,
                "each case of a switch must be a constant of its value's type");
        require((*map_slot(scratch, &cases, value))++ == 0, "a switch has the same case twice");
    }
    arena_release(scratch, start);
}

static void verify_indirect_branch(const Operation *operation)
{
    verify_terminator(operation, 1, 0, UINT32_MAX);
    require_pointer(operation, 0);
}

static void verify_unreachable(const Operation *operation)
{
    verify_terminator(operation, 0, 0, 0);
}

static void verify_call_shape(const Operation *operation)
{
    require_operands(operation, 1, UINT32_MAX);
    if (operation->inst->opcode == OP_INVOKE)
        require_targets(operation, 2, 2);
    else if (operation->inst->opcode == OP_CALLBR)
        require_targets(operation, 1, UINT32_MAX);
    verify_call(operation->checker, operation->checker->inst);
}

/* The shapes only. exceptions.c has the rest. */
static void verify_exception_shape(const Operation *operation)
{
    const Inst *inst = operation->inst;
    switch (inst->opcode) {
    case OP_RESUME: verify_terminator(operation, 1, 0, 0); break;
    case OP_CATCHRET: verify_terminator(operation, 1, 1, 1); break;
    case OP_CLEANUPRET: verify_terminator(operation, 1, 0, 1); break;
    case OP_LANDINGPAD: require(is_value_type(operation->module, inst->type), "a landingpad must give a value"); break;
    case OP_CATCHSWITCH:
        require(target_count(operation) > !!(inst->flags & FLAG_HAS_UNWIND_TARGET), "catchswitch needs a handler");
        require_operands(operation, 1, 1);
        require_result(operation, TOKEN_TYPE);
        break;
    default: require_operands(operation, 1, UINT32_MAX); require_result(operation, TOKEN_TYPE);
    }
    defer(operation);
}

static void verify_flags(const Operation *operation)
{
    const Inst *inst = operation->inst;
    require(inst->opcode != OP_AS_METADATA, "only a debug record can take a !DIArgList");
    Flags allowed = opcode_info[inst->opcode].allowed_flags;
    if (inst->opcode == OP_CATCHSWITCH || inst->opcode == OP_CLEANUPRET)
        allowed = FLAG_HAS_UNWIND_TARGET;
    require(!(inst->flags & ~allowed), "%s cannot have these flags", keyword(operation));
    require(!(inst->flags & FAST_MATH_FLAGS) || inst->opcode == OP_FCMP ||
                takes_fast_math_flags(operation->module, inst->type),
            "fast-math flags need a floating-point result");
}

static void (*const rules[OPCODE_COUNT])(const Operation *) = {
    [OP_AS_METADATA] = verify_as_metadata,
    [OP_RET] = verify_return,
    [OP_BR] = verify_branch,
    [OP_SWITCH] = verify_switch,
    [OP_INDIRECTBR] = verify_indirect_branch,
    [OP_UNREACHABLE] = verify_unreachable,
    [OP_RESUME... OP_CLEANUPRET] = verify_exception_shape,
    [OP_INVOKE... OP_CALL] = verify_call_shape,
    [OP_ADD... OP_FNEG] = verify_arithmetic,
    [OP_TRUNC... OP_PTRTOADDR] = verify_conversion,
    [OP_ICMP... OP_FCMP] = verify_compare,
    [OP_SELECT] = verify_select,
    [OP_FREEZE] = verify_freeze,
    [OP_GEP] = verify_gep,
    [OP_EXTRACTELEMENT... OP_INSERTELEMENT] = verify_lane_access,
    [OP_SHUFFLEVECTOR] = verify_shuffle,
    [OP_EXTRACTVALUE] = verify_extract_value,
    [OP_INSERTVALUE] = verify_insert_value,
    [OP_PHI] = verify_phi_types,
    [OP_ALLOCA] = verify_alloca,
    [OP_LOAD] = verify_load,
    [OP_STORE] = verify_store,
    [OP_FENCE] = verify_fence,
    [OP_CMPXCHG] = verify_cmpxchg,
    [OP_ATOMICRMW] = verify_atomicrmw,
    [OP_VA_ARG] = verify_va_arg,
    [OP_LANDINGPAD... OP_CLEANUPPAD] = verify_exception_shape,
};

void verify_operation(Checker *checker, const Inst *inst, const Value *operands)
{
    Operation operation = {checker, checker->module, inst, operands};
    require(rules[inst->opcode], "a block holds something that is not an instruction");
    if (inst->flags)
        verify_flags(&operation);
    rules[inst->opcode](&operation);
}
