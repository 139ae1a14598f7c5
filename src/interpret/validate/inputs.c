/* Chooses arguments, the contents of memory and the results of unknown calls.
 *
 * Bugs hide at boundaries, so numbers come from the edges of their type, from the constants that the functions mention,
 * and from near the inputs already chosen. */
#include "interpret/validate/trial.h"
#include "text/writer.h"

#include <inttypes.h>

enum {
    CONSTANT_POOL_LIMIT = 64,
    COMBINATION_LIMIT = 1100, /* Two i5, or an i8 and an i1, with poison. */
    SHOWN_INPUT_LIMIT = 40,
    CHOSEN = 1 << 8, /* In Trial.input_bytes, beside the byte. */
};

/* ---- The functions' own constants ---- */

static void collect_constant(Trial *trial, Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_INT && trial->integers.count < CONSTANT_POOL_LIMIT) {
        Wide number = number_bits(module, &trial->arena, value);
        for_each (known, &trial->integers)
            if (known->width == number.width && wide_equal(*known, number))
                return;
        vec_push(&trial->arena, &trial->integers, number);
    } else if (constant->kind == CONSTANT_FLOAT && constant->type != PPC_FP128_TYPE &&
               trial->reals.count < CONSTANT_POOL_LIMIT) {
        vec_push(&trial->arena, &trial->reals,
                 real_convert(real_format(constant->type), REAL_FP128, wide_low128(number_bits(module, NULL, value))));
    } else if (constant->kind == CONSTANT_SPLAT || constant->kind == CONSTANT_AGGREGATE) {
        for (uint32_t i = 0; i < constant->operand_count && i < CONSTANT_POOL_LIMIT / 8; i++)
            if (is_number(module, constant->operands[i]))
                collect_constant(trial, module, constant->operands[i]);
    }
}

void collect_constants(Trial *trial, const Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            Opcode opcode = opcode_of(function, inst);
            IdSpan operands = operands_of(function, inst);
            trial->makes_pointers_from_integers |= opcode == OP_INTTOPTR;
            if (opcode == OP_GEP || opcode == OP_ALLOCA || opcode == OP_SHUFFLEVECTOR)
                continue;
            for_each (value, &operands)
                if (is_constant(*value))
                    collect_constant(trial, function->module, *value);
        }
}

/* ---- Scalars ---- */

static uint64_t below(Trial *trial, uint64_t bound)
{
    return random_below(&trial->random, bound);
}

void choose_style(Trial *trial, uint32_t run)
{
    trial->style =
        (Style){.is_tame = run % 8 == 0, .has_poison = run % 4 == 3, .small_share = (uint32_t)below(trial, 7)};
}

static Wide random_bits(Trial *trial, uint32_t width)
{
    uint64_t *words = arena_array(&trial->run_arena, wide_word_count(width), sizeof *words);
    for (uint32_t i = 0; i < wide_word_count(width); i++)
        words[i] = random_word(&trial->random);
    return wide_from_words(&trial->run_arena, width, words, wide_word_count(width));
}

/* A constant of the functions or an earlier input, at this width. */
static Wide familiar_integer(Trial *trial, uint32_t width, bool is_recent)
{
    uint32_t count = is_recent ? trial->recent.count : trial->integers.count;
    if (!count)
        return wide_zero(&trial->run_arena, width);
    Wide number = (is_recent ? trial->recent.items : trial->integers.items)[below(trial, count)];
    return below(trial, 4) ? wide_sext(&trial->run_arena, number, width) : wide_zext(&trial->run_arena, number, width);
}

static Wide landmark(Trial *trial, uint32_t width)
{
    Arena *arena = &trial->run_arena;
    uint32_t bit = (uint32_t)below(trial, width);
    Wide constant = familiar_integer(trial, width, false);
    switch (below(trial, 17)) {
    case 0: return wide_zero(arena, width);
    case 13:
        return wide_low_mask(arena, width,
                             (8U << below(trial, 3)) - (uint32_t)below(trial, 2)); /* A narrower type's edge. */
    case 1: return wide_all_ones(arena, width);
    case 2: return wide_signed_min(arena, width);
    case 3: return wide_signed_max(arena, width);
    case 4: return wide_one_bit(arena, width, bit);
    case 5: return wide_high_mask(arena, width, bit);
    case 6: return wide_negate(constant);
    case 7: return wide_sub(wide_signed_min(arena, width), constant);
    case 8: return wide_sub(constant, familiar_integer(trial, width, below(trial, 2)));
    case 9: return wide_shl(constant, (uint32_t)wide_limited(familiar_integer(trial, width, false), bit));
    case 10: return wide_negate(familiar_integer(trial, width, true));
    case 11:
    case 12: return familiar_integer(trial, width, true);
    default: return constant;
    }
}

static uint64_t choose_address(Trial *trial, bool is_unshared);

static Wide choose_integer(Trial *trial, uint32_t width)
{
    Arena *arena = &trial->run_arena;
    if (trial->makes_pointers_from_integers && width >= 32 && width <= 64 && below(trial, 3) == 0)
        return wide_inline(width, choose_address(trial, false));
    if (width <= 4)
        return random_bits(trial, width);
    if (trial->style.is_tame)
        return wide_from_unsigned(arena, width, 1 + below(trial, 2 + 3 * (uint64_t)trial->style.small_share));
    if (below(trial, 8) < trial->style.small_share)
        return wide_from_signed(arena, width,
                                below(trial, 4) ? (int64_t)below(trial, 5) : (int64_t)below(trial, 44) - 4);
    if (below(trial, 4) == 0) {
        uint32_t shift = below(trial, 2) ? 0 : (uint32_t)below(trial, width);
        return wide_ashr(random_bits(trial, width), shift);
    }
    Wide number = landmark(trial, width);
    return below(trial, 3) ? number : wide_add(number, wide_like(number, below(trial, 2) ? 1 : -1));
}

static Real choose_magnitude(Trial *trial, RealFormat format)
{
    Real one = real_from_double(format, 1);
    if (trial->style.is_tame || below(trial, 12) < trial->style.small_share || !real_is_computable(format))
        return real_from_double(format, (double)(1 + below(trial, 16)) / 2);
    switch (below(trial, 16)) {
    case 0:
    case 1:
    case 2: return 0;
    case 3: return real_infinity(format, false);
    case 4: return real_nan(format);
    case 5: return below(trial, 4) ? real_nan(format) | below(trial, 8) : real_infinity(format, false) | 1;
    case 6: return real_largest(format, false);
    case 7: return 1 + below(trial, 3);
    case 8: return real_ldexp(format, one, (int64_t)below(trial, 66));
    case 9: return real_from_integer(format, choose_integer(trial, 32), true);
    case 10:
    case 11:
    case 12:
        return trial->reals.count
                   ? real_convert(REAL_FP128, format, trial->reals.items[below(trial, trial->reals.count)])
                   : one;
    default: {
        int64_t reach = below(trial, 4) ? 8 : real_max_exponent(format);
        return real_ldexp(format, real_from_integer(format, random_bits(trial, 113), false),
                          (int64_t)below(trial, 2 * (uint64_t)reach) - reach - 112);
    }
    }
}

static Wide choose_real(Trial *trial, TypeId type)
{
    RealFormat format = real_format(type);
    uint32_t width = real_width(format);
    Wide earlier = trial->recent.count ? trial->recent.items[below(trial, trial->recent.count)] : (Wide){0};
    Real number = earlier.width == width && width <= 64 && below(trial, 6) == 0 ? wide_low128(earlier)
                                                                                : choose_magnitude(trial, format);
    return wide_inline(width, !trial->style.is_tame && below(trial, 3) == 0 ? real_negate(format, number) : number);
}

static uint64_t choose_address(Trial *trial, bool is_unshared)
{
    bool is_wild = !trial->style.is_tame && !is_unshared;
    if (is_wild && below(trial, 10) == 0)
        return 0;
    Place *place = NULL;
    if (is_wild && below(trial, 8) >= 2 + trial->style.small_share / 2) {
        const Places *places = below(trial, 4) ? &trial->outside : &trial->places;
        uint32_t count = places == &trial->outside ? trial->outside_count : places->count;
        place = count ? places->items[below(trial, count)] : NULL;
        if (place && place->global && place->is_input && !place->is_private)
            return place->addresses.low +
                   (below(trial, 4) || place->addresses.high - place->addresses.low <= 8 ? 0 : 4 << below(trial, 2));
        if (place && (place->global || place->is_unshared || places != &trial->outside))
            place = NULL;
    }
    bool is_second = place;
    if (!place && !(place = take_outside_place(trial)))
        return 0;
    place->is_unshared = is_unshared;
    uint64_t middle = place->addresses.low + (place->addresses.high - place->addresses.low) / 2;
    if (trial->style.is_tame || below(trial, is_second ? 2 : 4))
        return middle;
    return middle + ((below(trial, 5) - 2) << (below(trial, 8) ? 2 + below(trial, 3) : 0));
}

/* Pointers come without an origin, since each side has its own. */
static Lane choose_lane(Side *side, TypeId type, uint32_t width, AttributeSetId attributes)
{
    Trial *trial = side->trial;
    Module *module = side->machine.module;
    Wide bits;
    if (is_pointer_type(module, type)) {
        bits = wide_inline(width, choose_address(trial, set_has(module, attributes, ATTR_NOALIAS) ||
                                                            set_has(module, attributes, ATTR_INALLOCA)));
        if (set_has(module, attributes, ATTR_SRET))
            bits = wide_and(bits, wide_like(bits, -64));
        return defined_lane(&side->machine, bits);
    }
    bits = is_float_type(type) ? choose_real(trial, type) : choose_integer(trial, width);
    Value range = (Value)attribute_value(module, attributes, ATTR_RANGE, NO_VALUE);
    if (range && below(trial, 4)) {
        Wide lower = number_bits(module, &trial->run_arena, constant_element(module, range, 0));
        Wide size = wide_sub(number_bits(module, &trial->run_arena, constant_element(module, range, 1)), lower);
        bits = wide_is_zero(size) ? bits : wide_add(lower, wide_urem(bits, size));
    }
    vec_push(&trial->run_arena, &trial->recent, bits);
    return defined_lane(&side->machine, bits);
}

/* ---- Whole values ---- */

static Datum lasting_datum(Side *side, TypeId type)
{
    return (Datum){type,
                   arena_zeroed(&side->trial->run_arena, shape_of(&side->machine, type)->cell_count + 1, sizeof(Cell))};
}

static Datum choose_datum(Side *side, TypeId type, AttributeSetId attributes, bool may_be_poison)
{
    Trial *trial = side->trial;
    Datum datum = lasting_datum(side, type);
    may_be_poison &= trial->style.has_poison && !set_has(side->machine.module, attributes, ATTR_NOUNDEF);
    for_each (shape, &shape_of(&side->machine, type)->lanes) {
        Lane lane = choose_lane(side, shape->type, shape->width, attributes);
        write_lane(datum.cells + shape->cell,
                   may_be_poison && below(trial, 4) == 0 ? poison_lane(&side->machine, shape->width) : lane);
    }
    return datum;
}

/* Gives this side a value that either side chose. */
static void receive(Side *side, Datum to, const ChosenInput *input)
{
    Machine *machine = &side->machine;
    if (shape_of(machine, to.type)->cell_count !=
        shape_of(&side->trial->sides[input->side].machine, input->value.type)->cell_count)
        machine_stop(machine, STOP_UNSUPPORTED, "the two versions disagree on a type");
    copy_datum(machine, to.cells, (Datum){to.type, input->value.cells});
    for_each (lane, &shape_of(machine, to.type)->lanes)
        if (is_pointer_type(machine->module, lane->type))
            to.cells[lane->cell].origin = find_object(machine, to.cells[lane->cell].bits);
}

static uint32_t count_values(Side *side, TypeId type)
{
    uint32_t width = is_integer_type(side->machine.module, type) ? integer_width(side->machine.module, type) : 0;
    return width && width <= floor_log2(COMBINATION_LIMIT) ? (1U << width) + 1 : 0;
}

uint32_t count_argument_combinations(Side *side)
{
    IdSpan types = type_members(side->machine.module, side->function->value_type);
    uint64_t count = 1;
    for_each (type, &types)
        if ((count *= count_values(side, *type)) > COMBINATION_LIMIT)
            return 0;
    return (uint32_t)count;
}

/* The last value of each type is poison. */
static Datum take_from_combination(Side *side, TypeId type, uint32_t *combination)
{
    Datum datum = lasting_datum(side, type);
    uint32_t count = count_values(side, type), value = *combination % count;
    *combination /= count;
    if (value == count - 1)
        set_poison(&side->machine, datum);
    else
        set_word(&side->machine, datum, value);
    return datum;
}

Datum *choose_arguments(Side *side, uint32_t combination)
{
    Trial *trial = side->trial;
    Module *module = side->machine.module;
    IdSpan types = type_members(module, side->function->value_type);
    bool is_exhaustive = combination < count_argument_combinations(side);
    Datum *arguments = arena_array(&trial->run_arena, types.count, sizeof *arguments);
    for (uint32_t i = 0; i < types.count; i++) {
        AttributeSetId attributes = attributes_at(module, side->function->attributes, (AttributePlace)i);
        if (side->index == BEFORE) {
            Datum value = is_exhaustive ? take_from_combination(side, types.items[i], &combination)
                                        : choose_datum(side, types.items[i], attributes, true);
            vec_push(&trial->run_arena, &trial->inputs,
                     (ChosenInput){.kind = INPUT_ARGUMENT, .where = i, .value = value});
        }
        arguments[i] = lasting_datum(side, types.items[i]);
        receive(side, arguments[i], &trial->inputs.items[i]);
    }
    return arguments;
}

void choose_result(Side *side, uint64_t key, const Call *call)
{
    Trial *trial = side->trial;
    Module *module = side->machine.module;
    if (!lane_count(&side->machine, call->result))
        return;
    uint32_t *known = map_slot(&trial->run_arena, &trial->answers, key | 1);
    if (!*known) {
        AttributeSetId attributes = attributes_at(module, call->site_attributes, RESULT_PLACE);
        if (!set_has(module, attributes, ATTR_NOALIAS) && call->callee &&
            attributes_at(module, call->callee->attributes, RESULT_PLACE))
            attributes = attributes_at(module, call->callee->attributes, RESULT_PLACE);
        ChosenInput input = {INPUT_RESULT, side->event_count,
                             call->callee ? global_name(module, call->callee) : TEXT(""),
                             choose_datum(side, call->result.type, attributes, false), side->index};
        vec_push(&trial->run_arena, &trial->inputs, input);
        *known = trial->inputs.count;
    }
    receive(side, call->result, &trial->inputs.items[*known - 1]);
    Place *place =
        site_has(&side->machine, call, RESULT_PLACE, ATTR_NOALIAS) ? place_at(trial, call->result.cells->bits) : NULL;
    if (place)
        place->is_unobserved = true;
}

/* ---- Memory ---- */

static uint32_t *input_byte(Trial *trial, uint32_t number)
{
    return map_slot(&trial->run_arena, &trial->input_bytes, (uint64_t)number + 1);
}

/* Chooses those of the bytes that nobody has chosen yet, as parts of one value. */
static void choose_bytes(Side *side, Bytes bytes, uint64_t size, TypeId type)
{
    Trial *trial = side->trial;
    Machine *machine = &side->machine;
    machine->fuel -= min_signed(machine->fuel, (int64_t)size);
    Datum value = choose_datum(side, type, 0, false);
    /* Strings should end soon. */
    if (type == I8_TYPE && below(trial, 8) == 0)
        value.cells->bits = 0;
    Bytes encoded = new_bytes(&machine->scratch, size);
    encode_datum(machine, encoded, value);
    for (uint64_t i = 0; i < size; i++) {
        uint32_t *byte = bytes.states[i] == BYTE_UNREAD ? input_byte(trial, bytes.origins[i]) : NULL;
        if (byte && !*byte)
            *byte = CHOSEN | encoded.values[i];
    }
    vec_push(&trial->run_arena, &trial->inputs,
             (ChosenInput){.kind = INPUT_MEMORY, .where = trial->last_address, .value = value, .side = side->index});
}

void choose_input(Machine *machine, Bytes bytes, uint64_t size, TypeId wanted)
{
    Side *side = side_of(machine);
    for (uint64_t i = 0; i < size; i++) {
        if (bytes.states[i] != BYTE_UNREAD)
            continue;
        if (!*input_byte(side->trial, bytes.origins[i]))
            choose_bytes(side, wanted ? bytes : bytes_after(bytes, i), wanted ? size : 1, wanted ? wanted : I8_TYPE);
        bytes.values[i] = (uint8_t)*input_byte(side->trial, bytes.origins[i]);
        bytes.states[i] = 0;
    }
}

/* ---- Text ---- */

static void put_input_name(Buffer *buffer, Trial *trial, const ChosenInput *input)
{
    Side *side = &trial->sides[BEFORE];
    const Place *place = input->kind == INPUT_MEMORY ? place_at(trial, input->where) : NULL;
    if (input->kind == INPUT_ARGUMENT)
        print_value(printer_new(side->machine.module, side->function->body, buffer, &trial->run_arena),
                    argument_at((uint32_t)input->where));
    else if (input->kind == INPUT_RESULT)
        put_format(buffer, input->callee.length ? "a result of @" TEXT_FORMAT : "a result of a call" TEXT_FORMAT,
                   TEXT_ARGUMENT(input->callee));
    else if (place && place->global)
        put_format(buffer, "memory at @" TEXT_FORMAT "+%" PRIu64, TEXT_ARGUMENT(place->name),
                   input->where - place->addresses.low);
    else
        put_format(buffer, "memory at 0x%" PRIx64, input->where);
}

void put_inputs(Buffer *buffer, Trial *trial)
{
    for (uint32_t i = 0; i < trial->inputs.count && i < SHOWN_INPUT_LIMIT; i++) {
        const ChosenInput *input = &trial->inputs.items[i];
        Machine *machine = &trial->sides[input->side].machine;
        put_string(buffer, "    ");
        put_input_name(buffer, trial, input);
        put_string(buffer, " = ");
        put_datum(buffer, machine, input->value);
        const Place *place =
            lane_count(machine, input->value) == 1 && is_pointer_type(machine->module, input->value.type)
                ? place_at(trial, input->value.cells->bits)
                : NULL;
        if (place && place->global)
            put_format(buffer, ", in @" TEXT_FORMAT, TEXT_ARGUMENT(place->name));
        put_char(buffer, '\n');
    }
    if (trial->inputs.count > SHOWN_INPUT_LIMIT)
        put_format(buffer, "    and %u more\n", trial->inputs.count - SHOWN_INPUT_LIMIT);
}
