/* Takes the constants out of address arithmetic, so that accesses can carry them as offsets, and addresses that differ
 * by a constant share the rest. Each getelementptr becomes a chain of steps `base + scale * index`, then the constant.
 */
#include "analysis/pointers.h"
#include "ir/match.h"
#include "opt/rewrite.h"
#include "target/gcn/gcn.h"

enum { MAX_TERMS = 6, MAX_DEPTH = 5 };

typedef struct {
    Value value;
    Opcode extension;  /* OP_SEXT, OP_ZEXT or, for one that is as wide as an address, OP_ERASED. */
    bool is_truncated; /* Its low half is what is extended. */
    uint64_t scale;
} Term;

typedef struct {
    Term terms[MAX_TERMS];
    uint32_t count;
    uint64_t constant;
} Sum;

typedef struct {
    Function *function;
    Module *module;
    Arena *arena;
    const DominatorTree *dominators;
    Builder builder;
    Map shapes, built; /* A number for each operation and second operand; the instruction for that and a first. */
} Splitter;

/* Whether extending the result gives the same as extending the operands. */
static bool distributes(const Function *function, Value inst, Opcode extension)
{
    if (opcode_of(function, inst) == OP_OR)
        return has_flags(function, inst, FLAG_DISJOINT);
    return extension == OP_ERASED || has_flags(function, inst, extension == OP_SEXT ? FLAG_NSW : FLAG_NUW);
}

static bool add_term(Sum *sum, Term term)
{
    if (sum->count == MAX_TERMS)
        return false;
    sum->terms[sum->count++] = term;
    return true;
}

static bool add_index(const Splitter *splitter, Sum *sum, Term term, uint32_t depth);

static bool add_operands(const Splitter *splitter, Sum *sum, Term term, uint32_t depth)
{
    const Function *function = splitter->function;
    Opcode opcode = opcode_of(function, term.value);
    if ((opcode != OP_ADD && opcode != OP_SUB && opcode != OP_OR && opcode != OP_SHL && opcode != OP_MUL) ||
        !distributes(function, term.value, term.extension))
        return false;
    Term left = term, right = term;
    left.value = operand(function, term.value, 0);
    right.value = operand(function, term.value, 1);
    if (opcode != OP_SHL && opcode != OP_MUL) {
        right.scale = opcode == OP_SUB ? -term.scale : term.scale;
        return add_index(splitter, sum, left, depth) && add_index(splitter, sum, right, depth);
    }
    int64_t factor;
    if (!match_signed_int(splitter->module, right.value, &factor) || factor < 0 || (opcode == OP_SHL && factor > 30))
        return false;
    left.scale *= opcode == OP_SHL ? UINT64_C(1) << factor : (uint64_t)factor;
    return add_index(splitter, sum, left, depth);
}

/* Sees an extension of 32 bits, also where it is written with shifts or a mask. */
static Term without_extension(const Splitter *splitter, Term term)
{
    const Function *function = splitter->function;
    Opcode opcode = opcode_of(function, term.value);
    Value inner, source;
    uint64_t right, left;
    if (term.extension != OP_ERASED || type_of(function, term.value) != I64_TYPE)
        return term;
    if ((opcode == OP_SEXT || opcode == OP_ZEXT) && type_of(function, operand(function, term.value, 0)) == I32_TYPE)
        return (Term){operand(function, term.value, 0), opcode, false, term.scale};
    if (match_with_constant(function, term.value, OP_ASHR, &inner, &right) && right <= 32 &&
        match_with_constant(function, inner, OP_SHL, &source, &left) && left == 32)
        return (Term){source, OP_SEXT, true, term.scale << (32 - right)};
    return term;
}

/* Looks into an operation only if there is a constant in it. */
static bool add_index(const Splitter *splitter, Sum *sum, Term term, uint32_t depth)
{
    term = without_extension(splitter, term);
    int64_t number;
    if (!term.is_truncated && match_signed_int(splitter->module, term.value, &number)) {
        sum->constant += term.scale * (term.extension == OP_ZEXT ? (uint32_t)number : (uint64_t)number);
        return true;
    }
    uint32_t count = sum->count;
    uint64_t constant = sum->constant;
    if (!term.is_truncated && depth < work_limit(splitter->module, MAX_DEPTH) &&
        add_operands(splitter, sum, term, depth + 1) &&
        (sum->constant != constant || (sum->count == count + 1 && sum->terms[count].extension != term.extension)))
        return true;
    sum->count = count;
    sum->constant = constant;
    return add_term(sum, term);
}

static bool read_sum(const Splitter *splitter, Value gep, Sum *sum)
{
    const Function *function = splitter->function;
    Module *module = splitter->module;
    TypeId type = inst_at(function, gep)->element_type, wanted = index_type(module, type_of(function, gep));
    for (uint32_t i = 1; i < operands_of(function, gep).count; i++) {
        Value index = operand(function, gep, i);
        if (i > 1 && type_kind(module, type) == TYPE_STRUCT) {
            sum->constant += element_offset(module, type, constant_at(module, index)->bits);
            type = element_type(module, type, constant_at(module, index)->bits);
            continue;
        }
        type = i > 1 ? element_type(module, type, 0) : type;
        TypeId given = type_of(function, index);
        if (!has_fixed_size(module, type) || (given != wanted && given != I32_TYPE) ||
            !add_index(splitter, sum,
                       (Term){index, given == wanted ? OP_ERASED : OP_SEXT, false, allocation_size(module, type)}, 0))
            return false;
    }
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->terms[i].scale != (uint64_t)(int32_t)sum->terms[i].scale)
            return false;
    return true;
}

/* Builds an operation, unless one like it dominates. `type` is a cast's result, or what a getelementptr steps over. */
static Value build_once(Splitter *splitter, Opcode opcode, TypeId type, Value first, Value second)
{
    uint32_t *shape =
        map_slot(splitter->arena, &splitter->shapes, key_pair(opcode == OP_GEP ? type + OPCODE_COUNT : opcode, second));
    *shape = *shape ? *shape : splitter->shapes.count;
    Value *known = map_slot(splitter->arena, &splitter->built, key_pair(*shape, first));
    if (is_local(*known) &&
        dominates(splitter->dominators, block_of(splitter->function, *known), splitter->builder.block))
        return *known;
    Builder *builder = &splitter->builder;
    return *known = opcode == OP_GEP ? build_gep(builder, 0, type, IDS(first, second))
                    : second         ? build_binary(builder, opcode, 0, first, second)
                                     : build_cast(builder, opcode, first, type);
}

static Value build_index(Splitter *splitter, Term term)
{
    Value index = term.is_truncated ? build_once(splitter, OP_TRUNC, I32_TYPE, term.value, NO_VALUE) : term.value;
    return term.extension ? build_once(splitter, term.extension, I64_TYPE, index, NO_VALUE) : index;
}

static Value build_scaled(Splitter *splitter, Value index, uint64_t scale)
{
    Value factor = int_constant(splitter->module, type_of(splitter->function, index), scale);
    return scale == 1 ? index : build_once(splitter, OP_MUL, NO_TYPE, index, factor);
}

/* In LDS the base comes last, since it is mostly a constant too. */
static Value build_local_steps(Splitter *splitter, Value base, const Sum *sum)
{
    Value offset = NO_VALUE;
    if (opcode_of(splitter->function, base) == OP_GEP && is_constant(operand(splitter->function, base, 0)) &&
        inst_at(splitter->function, base)->element_type == I8_TYPE &&
        type_of(splitter->function, operand(splitter->function, base, 1)) == I32_TYPE) {
        offset = operand(splitter->function, base, 1);
        base = operand(splitter->function, base, 0);
    }
    for (uint32_t i = 0; i < sum->count; i++) {
        Value term = build_scaled(splitter, sum->terms[i].value, sum->terms[i].scale);
        offset = offset ? build_once(splitter, OP_ADD, NO_TYPE, offset, term) : term;
    }
    return offset ? build_once(splitter, OP_GEP, I8_TYPE, base, offset) : base;
}

static Value build_steps(Splitter *splitter, Value base, const Sum *sum)
{
    for (const Term *term = sum->terms; term != sum->terms + sum->count; term++) {
        Value index = build_index(splitter, *term);
        if ((int64_t)term->scale < 0)
            base = build_once(splitter, OP_GEP, I8_TYPE, base, build_scaled(splitter, index, term->scale));
        else
            base = build_once(splitter, OP_GEP, array_type(splitter->module, I8_TYPE, term->scale), base, index);
    }
    return base;
}

static void split_address(Splitter *splitter, Value gep)
{
    Function *function = splitter->function;
    uint32_t space = address_space_of(function, gep);
    Sum sum = {.count = 0};
    /* Without its constant, a private address might be negative, which the hardware does not wrap. */
    if (space > GPU_CONSTANT || is_vector_type(splitter->module, type_of(function, gep)) ||
        !read_sum(splitter, gep, &sum))
        return;
    PointerOffset base = strip_constant_offsets(function, operand(function, gep, 0));
    if (type_of(function, base.base) != type_of(function, gep))
        return;
    position_before(&splitter->builder, gep);
    bool is_narrow = index_type(splitter->module, type_of(function, gep)) == I32_TYPE;
    Value variable = is_narrow ? build_local_steps(splitter, base.base, &sum) : build_steps(splitter, base.base, &sum);
    int64_t offset = sign_extend(sum.constant + (uint64_t)base.offset, is_narrow ? 32 : 64);
    replace_and_erase(function, gep, build_byte_offset(&splitter->builder, 0, variable, offset));
}

void gcn_split_addresses(Compilation *compilation)
{
    Function *function = compilation->function;
    Splitter splitter = {function, compilation->module, compilation->scratch,
                         get_dominators(compilation->pass->analyses), .builder = plain_builder(function, NO_VALUE)};
    for_each (block, &splitter.dominators->order)
        for_each_inst (inst, function, *block)
            if (opcode_of(function, inst) == OP_GEP)
                split_address(&splitter, inst);
    run_dce(compilation->pass);
}
