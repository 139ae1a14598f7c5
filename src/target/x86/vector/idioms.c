/* Finds what x86 does in one instruction and IR in several: averages, high products, saturating truncations, and sums
 * of differences or products. It runs before legalization, which would scatter those over pieces of different widths.
 */
#include "target/x86/vector/idioms.h"
#include "analysis/known_bits.h"
#include "opt/rewrite.h"

enum { MOST_SUM_NODES = 64 };

static uint32_t width_in(const Finder *finder, Value value)
{
    return integer_width(finder->module, type_of(finder->function, value));
}

static TypeId integers(const Finder *finder, uint32_t width, uint32_t count)
{
    return vector_type(finder->module, integer_type(finder->module, width), count, false);
}

/* ---- Building by registers ---- */

/* Lanes from `first` on, in a vector of `count` whose spare lanes are zero. */
static Value padded_lanes(Finder *finder, Value vector, uint32_t first, uint32_t count)
{
    uint32_t length = lane_count(finder->function, vector), mask[MAX_LANES];
    if (is_zero(finder->module, vector))
        return zero_constant(finder->module, integers(finder, width_in(finder, vector), count));
    if (first + count <= length)
        return build_lanes(&finder->builder, vector, first, 1, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = (uint32_t)min_unsigned(first + i, length);
    return build_shuffle(&finder->builder, vector, zero_constant(finder->module, type_of(finder->function, vector)),
                         (IdSpan){mask, count});
}

static Value concatenate(Finder *finder, Value *pieces, uint32_t count)
{
    uint32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < MAX_LANES; i++)
        mask[i] = i;
    for (; count > 1; count /= 2)
        for (size_t i = 0; i < count / 2; i++)
            pieces[i] = build_shuffle(&finder->builder, pieces[2 * i], pieces[2 * i + 1],
                                      (IdSpan){mask, 2 * lane_count(finder->function, pieces[2 * i])});
    return pieces[0];
}

/* One instruction for each register of the operands, which gives lanes of `width` bits. Less than a register is padded
 * with zeros if the width changes. */
static Value by_registers(Finder *finder, uint16_t opcode, uint32_t width, Value left, Value right)
{
    uint32_t from = width_in(finder, left), length = lane_count(finder->function, left);
    uint32_t bits =
        (uint32_t)min_unsigned(finder->register_bits, max_unsigned((uint64_t)from * length, from == width ? 0 : 128));
    uint32_t lanes = bits / from, count = (length + lanes - 1) / lanes;
    Value pieces[MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        Value a = padded_lanes(finder, left, i * lanes, lanes), b = padded_lanes(finder, right, i * lanes, lanes);
        pieces[i] = build_machine_operation(&finder->builder, opcode, integers(finder, width, bits / width), a, b);
    }
    return concatenate(finder, pieces, count);
}

/* ---- Truncations ---- */

/* The value at `width` bits, if it is a constant or an extension that loses nothing by that; otherwise NO_VALUE. */
static Value unextended(Finder *finder, Value value, Opcode extension, uint32_t width)
{
    Function *function = finder->function;
    uint64_t bits;
    if (match_splat(finder->module, value, &bits)) {
        bool fits = extension == OP_ZEXT ? bits <= low_bits(width)
                                         : sign_extend(bits, width) == sign_extend(bits, width_in(finder, value));
        return fits ? int_constant(finder->module, integers(finder, width, lane_count(function, value)), bits)
                    : NO_VALUE;
    }
    return opcode_of(function, value) == extension && width_in(finder, operand(function, value, 0)) == width
               ? operand(function, value, 0)
               : NO_VALUE;
}

/* (a + b + 1) >> 1, with the terms in any order. */
static Value find_average(Finder *finder, Value sum, uint32_t width)
{
    Value terms[3], inner;
    if (!match_binary(finder->function, sum, OP_ADD, &inner, &terms[2]))
        return NO_VALUE;
    if (opcode_of(finder->function, inner) != OP_ADD)
        SWAP(inner, terms[2]);
    if (!match_binary(finder->function, inner, OP_ADD, &terms[0], &terms[1]))
        return NO_VALUE;
    if (is_splat_of(finder->module, terms[1], 1))
        SWAP(terms[1], terms[2]);
    Value left = unextended(finder, terms[0], OP_ZEXT, width), right = unextended(finder, terms[1], OP_ZEXT, width);
    if (!left || !right || !is_splat_of(finder->module, terms[2], 1))
        return NO_VALUE;
    return by_registers(finder, width == 8 ? X86_PAVGB : X86_PAVGW, width, left, right);
}

static bool match_word_factors(Finder *finder, Value product, Opcode extension, Value *left, Value *right)
{
    return match_binary(finder->function, product, OP_MUL, left, right) &&
           (*left = unextended(finder, *left, extension, 16)) && (*right = unextended(finder, *right, extension, 16));
}

static Value find_high_product(Finder *finder, Value product)
{
    Value left, right;
    if (match_word_factors(finder, product, OP_SEXT, &left, &right))
        return build_binary(&finder->builder, OP_SMUL_HIGH, 0, left, right);
    return match_word_factors(finder, product, OP_ZEXT, &left, &right)
               ? build_binary(&finder->builder, OP_UMUL_HIGH, 0, left, right)
               : NO_VALUE;
}

static Value find_difference(Finder *finder, Value distance, uint32_t width)
{
    Value left, right;
    if (!match_binary(finder->function, operand(finder->function, distance, 0), OP_SUB, &left, &right))
        return NO_VALUE;
    Opcode extension = opcode_of(finder->function, left) == OP_SEXT ? OP_SEXT : OP_ZEXT;
    if (!(left = unextended(finder, left, extension, width)) || !(right = unextended(finder, right, extension, width)))
        return NO_VALUE;
    TypeId type = type_of(finder->function, left);
    Value greater = build_intrinsic(&finder->builder, extension == OP_SEXT ? INTRINSIC_SMAX : INTRINSIC_UMAX, type,
                                    IDS(left, right));
    Value lesser = build_intrinsic(&finder->builder, extension == OP_SEXT ? INTRINSIC_SMIN : INTRINSIC_UMIN, type,
                                   IDS(left, right));
    return build_binary(&finder->builder, OP_SUB, 0, greater, lesser);
}

static bool match_bound(const Finder *finder, Value *value, Intrinsic intrinsic, int64_t bound)
{
    if (intrinsic_of(finder->function, *value) != intrinsic ||
        !is_splat_of(finder->module, operand(finder->function, *value, 1),
                     (uint64_t)bound & low_bits(width_in(finder, *value))))
        return false;
    *value = operand(finder->function, *value, 0);
    return true;
}

/* The x of a signed clamp to those bounds, or NO_VALUE. */
static Value unclamped(const Finder *finder, Value value, int64_t least, int64_t greatest)
{
    if (match_bound(finder, &value, INTRINSIC_SMAX, least))
        return match_bound(finder, &value, INTRINSIC_SMIN, greatest) ? value : NO_VALUE;
    bool has_limit = match_bound(finder, &value, INTRINSIC_SMIN, greatest) ||
                     (least == 0 && match_bound(finder, &value, INTRINSIC_UMIN, greatest));
    return has_limit && match_bound(finder, &value, INTRINSIC_SMAX, least) ? value : NO_VALUE;
}

static Value pack(Finder *finder, uint16_t opcode, Value source)
{
    uint32_t from = width_in(finder, source), length = lane_count(finder->function, source);
    uint32_t bits = from * length > finder->register_bits ? finder->register_bits : 128;
    uint32_t lanes = bits / from, count = length / (2 * lanes);
    if (count == 0)
        return build_machine_operation(&finder->builder, opcode, integers(finder, from / 2, length), source, source);
    Value pieces[MAX_LANES];
    TypeId type = integers(finder, from / 2, 2 * lanes);
    for (uint32_t i = 0; i < count; i++) {
        Value low = padded_lanes(finder, source, 2 * i * lanes, lanes),
              high = padded_lanes(finder, source, (2 * i + 1) * lanes, lanes);
        pieces[i] = build_machine_operation(&finder->builder, opcode, type, low, high);
        if (bits > 128) {
            Value quarters = build_cast(&finder->builder, OP_BITCAST, pieces[i], integers(finder, 64, 4));
            pieces[i] = build_cast(&finder->builder, OP_BITCAST,
                                   build_permutation(&finder->builder, quarters, IDS(0, 2, 1, 3)), type);
        }
    }
    return concatenate(finder, pieces, count);
}

static Value find_saturation(Finder *finder, Value clamped, uint32_t width)
{
    int64_t top = INT64_C(1) << (width - 1);
    Value as_signed = unclamped(finder, clamped, -top, top - 1),
          source = as_signed ? as_signed : unclamped(finder, clamped, 0, 2 * top - 1);
    uint32_t from = width_in(finder, clamped);
    if (!source || (from != 16 && from != 32) ||
        (!as_signed && width == 16 && !has_feature(finder->compilation, FEATURE_SSE41)))
        return NO_VALUE;
    if (width == 16)
        return pack(finder, as_signed ? X86_PACKSSDW : X86_PACKUSDW, source);
    return pack(finder, as_signed ? X86_PACKSSWB : X86_PACKUSWB,
                from == 32 ? pack(finder, X86_PACKSSDW, source) : source);
}

/* Words go straight into their lanes, which saves building a wider vector and packing it. */
static Value find_narrow_insertions(Finder *finder, Value vector, TypeId type)
{
    Function *function = finder->function;
    Value scalars[MAX_LANES] = {0}, result = poison_constant(finder->module, type);
    uint64_t lane, count = element_count(finder->module, type);
    for (; !is_poison(finder->module, vector); vector = operand(function, vector, 0)) {
        if (opcode_of(function, vector) != OP_INSERTELEMENT || !has_one_use(function, vector) ||
            !match_int(finder->module, operand(function, vector, 2), &lane) || lane >= count || scalars[lane])
            return NO_VALUE;
        scalars[lane] = operand(function, vector, 1);
    }
    for (uint32_t i = 0; i < count; i++)
        if (scalars[i])
            result = build_insert_element(&finder->builder, result,
                                          build_cast(&finder->builder, OP_TRUNC, scalars[i], I16_TYPE), i);
    return result;
}

static Value find_in_truncation(Finder *finder, Value truncation)
{
    Value source = operand(finder->function, truncation, 0), shifted;
    uint32_t width = width_in(finder, truncation);
    uint64_t amount;
    if (width != 8 && width != 16)
        return NO_VALUE;
    if (opcode_of(finder->function, source) == OP_INSERTELEMENT)
        return width == 16 ? find_narrow_insertions(finder, source, type_of(finder->function, truncation)) : NO_VALUE;
    if (intrinsic_of(finder->function, source) == INTRINSIC_ABS)
        return find_difference(finder, source, width);
    if (!match_with_constant(finder->function, source, OP_LSHR, &shifted, &amount))
        return find_saturation(finder, source, width);
    if (amount == 1)
        return find_average(finder, shifted, width);
    return amount == 16 && width == 16 && width_in(finder, source) >= 32 ? find_high_product(finder, shifted)
                                                                         : NO_VALUE;
}

/* ---- Sums. If only the total of a vector's lanes is wanted, a term may put its amounts in any of them. ---- */

static bool is_extended_word(Finder *finder, Value value)
{
    Opcode opcode = opcode_of(finder->function, value);
    return is_constant_kind(finder->module, value, CONSTANT_SPLAT) ||
           ((opcode == OP_ZEXT || opcode == OP_SEXT) && width_in(finder, operand(finder->function, value, 0)) <= 16);
}

/* Whether it fits in signed words, and is computed as cheaply in those. */
static bool is_word_factor(Finder *finder, Value value)
{
    Value left, right;
    bool is_sum = match_binary(finder->function, value, OP_SUB, &left, &right) ||
                  match_binary(finder->function, value, OP_ADD, &left, &right);
    return (is_sum ? is_extended_word(finder, left) && is_extended_word(finder, right)
                   : is_extended_word(finder, value)) &&
           known_sign_bits(anywhere_in(finder->function), value) > 16;
}

static Value in_words(Finder *finder, Value factor)
{
    Function *function = finder->function;
    TypeId words = integers(finder, 16, lane_count(function, factor));
    Opcode opcode = opcode_of(function, factor);
    if (opcode != OP_ADD && opcode != OP_SUB)
        return is_constant(factor) ? build_cast(&finder->builder, OP_TRUNC, factor, words)
                                   : build_cast(&finder->builder, opcode, operand(function, factor, 0), words);
    Value left = in_words(finder, operand(function, factor, 0));
    return build_binary(&finder->builder, opcode, 0, left, in_words(finder, operand(function, factor, 1)));
}

static Value find_term(Finder *finder, Value term)
{
    Function *function = finder->function;
    Value left, right, sums;
    position_before(&finder->builder, term);
    if (intrinsic_of(function, term) == INTRINSIC_ABS &&
        match_binary(function, operand(function, term, 0), OP_SUB, &left, &right) &&
        (left = unextended(finder, left, OP_ZEXT, 8)) && (right = unextended(finder, right, OP_ZEXT, 8))) {
        sums = by_registers(finder, X86_PSADBW, 32, left, right);
    } else if ((lane_count(function, term) >= 16 || !has_feature(finder->compilation, FEATURE_SSE41)) &&
               (left = unextended(finder, term, OP_ZEXT, 8))) {
        sums = by_registers(finder, X86_PSADBW, 32, left, zero_constant(finder->module, type_of(function, left)));
    } else if (match_binary(function, term, OP_MUL, &left, &right) && is_word_factor(finder, left) &&
               is_word_factor(finder, right)) {
        Value words = in_words(finder, left);
        sums = by_registers(finder, X86_PMADDWD, 32, words, left == right ? words : in_words(finder, right));
    } else {
        return NO_VALUE;
    }
    return padded_lanes(finder, sums, 0, lane_count(function, term));
}

static bool is_used_only_by(Function *function, Value value, IdSpan users)
{
    for_each_use (use, function, value)
        if (!span_contains(users, user_of(function, use)))
            return false;
    return true;
}

/* The reduction, and the additions and phis that lead to it. None if anything else sees their lanes. */
static IdSpan collect_sum(Finder *finder, Value reduction, Value *nodes)
{
    Function *function = finder->function;
    uint32_t count = 1;
    nodes[0] = reduction;
    for (uint32_t i = 0; i < count; i++) {
        IdSpan operands = operands_of(function, nodes[i]);
        for_each (used, &operands) {
            Opcode opcode = opcode_of(function, *used);
            if ((opcode != OP_ADD && opcode != OP_PHI) || span_contains((IdSpan){nodes, count}, *used))
                continue;
            if (count >= work_limit(finder->module, MOST_SUM_NODES))
                return NO_IDS;
            nodes[count++] = *used;
        }
    }
    for (uint32_t i = 1; i < count; i++)
        if (!is_used_only_by(function, nodes[i], (IdSpan){nodes, count}))
            return NO_IDS;
    return (IdSpan){nodes, count};
}

static void replace(Finder *finder, Value inst, Value replacement)
{
    replace_all_uses(finder->function, inst, replacement);
    erase_with_dead_operands(finder->function, finder->compilation->scratch, inst);
}

static void find_in_sum(Finder *finder, Value reduction)
{
    Function *function = finder->function;
    Value room[MOST_SUM_NODES];
    IdSpan nodes = collect_sum(finder, reduction, room);
    for_each (node, &nodes) {
        inst_at(function, *node)->flags = 0;
        for (uint32_t i = 0; i < operands_of(function, *node).count; i++) {
            Value term = operand(function, *node, i);
            Value sums =
                is_instruction(function, term) && has_one_use(function, term) ? find_term(finder, term) : NO_VALUE;
            if (sums)
                replace(finder, term, sums);
        }
    }
}

/* ---- The step ---- */

static bool has_plain_length(const Finder *finder, Value value)
{
    TypeId type = type_of(finder->function, value);
    uint64_t length = is_fixed_vector_type(finder->module, type) ? element_count(finder->module, type) : 0;
    return length >= 2 && length <= MAX_LANES && is_power_of_two(length);
}

void x86_find_vector_idioms(Compilation *compilation)
{
    Function *function = compilation->function;
    Finder finder = {.compilation = compilation,
                     .function = function,
                     .module = compilation->module,
                     .builder = {.function = function},
                     .register_bits = has_feature(compilation, FEATURE_AVX2) ? 256 : 128};
    bool has_sums = false;
    for (Value inst = function->value_count; --inst > function->argument_count;) {
        Opcode opcode = function->insts[inst].opcode;
        if (LIKELY(function->insts[inst].type <= PTR_TYPE))
            continue;
        has_sums |= opcode == OP_SEXT || opcode == OP_ZEXT;
        if (opcode != OP_SHUFFLEVECTOR && (opcode != OP_TRUNC || !has_plain_length(&finder, inst)))
            continue;
        position_before(&finder.builder, inst);
        Value found = opcode == OP_TRUNC ? find_in_truncation(&finder, inst) : find_in_shuffle(&finder, inst);
        if (found)
            replace(&finder, inst, found);
    }
    for (Value inst = function->value_count; has_sums && --inst > function->argument_count;)
        if (function->insts[inst].type == I32_TYPE && intrinsic_of(function, inst) == INTRINSIC_VECTOR_REDUCE_ADD &&
            has_plain_length(&finder, operand(function, inst, 0)) &&
            lane_count(function, operand(function, inst, 0)) >= 4)
            find_in_sum(&finder, inst);
}
