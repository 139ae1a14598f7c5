/* Loops that search: for the last set bit of a number, for a given bit, or for the end of a string.
 *
 * One operation before the loop tells how long the search takes. The loop is then made to count to that, so that its
 * results have closed forms, and it is usually left with nothing to do. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/library.h"
#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/loop/idiom.h"
#include "opt/loop/indvars.h"

/* The loop goes on while `tested & mask` is zero, or while it is not. */
typedef struct {
    LoopVisit *loop;
    ExitBranch exit;
    Value tested;
    Value mask; /* NO_VALUE for all bits. */
    bool while_zero;

    /* How the tested value moves: by a shift of one place, or with OP_AND by losing its lowest set bit. */
    Opcode step;
    Value phi, next; /* The tested value is one of these; or, with neither, an invariant shifted by a counter. */
} Search;

/* ---- The test ---- */

static bool match_test(Search *search)
{
    LoopVisit *loop = search->loop;
    const Function *function = loop->function;
    Value test = search->exit.condition;
    if (opcode_of(function, test) != OP_ICMP)
        return false;
    Predicate goes_on = inst_at(function, test)->predicate;
    goes_on = search->exit.leaves_if ? inverse_predicate(goes_on) : goes_on;
    Value tested = search->tested = operand(function, test, 0), left, right;
    TypeId type = type_of(function, tested);
    uint32_t width = integer_width(loop->module, type);
    uint64_t bound;
    if (!is_defined_in_loop(loop, tested) || !match_int(loop->module, operand(function, test, 1), &bound))
        return false;
    search->while_zero = goes_on == ICMP_EQ || goes_on == ICMP_SGT || goes_on == ICMP_SGE;
    if (goes_on == ICMP_UGT || goes_on == ICMP_UGE) {
        bound += goes_on == ICMP_UGT;
        search->mask = int_constant(loop->module, type, -bound);
        return is_power_of_two(bound) && bound <= low_bits(width);
    }
    if (goes_on == ICMP_SGT || goes_on == ICMP_SGE) {
        search->mask = int_constant(loop->module, type, sign_bit_of(width));
        return bound == (goes_on == ICMP_SGT ? low_bits(width) : 0);
    }
    if (goes_on == ICMP_EQ && match_binary(function, tested, OP_AND, &left, &right)) {
        search->tested = is_defined_in_loop(loop, left) ? left : right;
        search->mask = is_defined_in_loop(loop, left) ? right : left;
        return bound == 0 && !is_defined_in_loop(loop, search->mask) &&
               is_known_power_of_two(anywhere_in(function), search->mask, false);
    }
    return goes_on == ICMP_NE && bound == 0;
}

static bool clears_lowest_bit(const Function *function, Value next, Value phi)
{
    Value less = operand(function, next, operand(function, next, 0) == phi), left, right;
    return span_contains(operands_of(function, next), phi) &&
           ((match_binary(function, less, OP_ADD, &left, &right) && is_all_ones(function->module, right)) ||
            (match_binary(function, less, OP_SUB, &left, &right) && is_splat_of(function->module, right, 1))) &&
           left == phi;
}

static bool match_carried_value(Search *search, Value phi)
{
    LoopVisit *loop = search->loop;
    const Function *function = loop->function;
    if (!is_header_phi(loop, phi))
        return false;
    Value next = value_on_backedge(loop, phi);
    Opcode step = opcode_of(function, next);
    bool is_step = step == OP_AND ? clears_lowest_bit(function, next, phi)
                                  : opcode_has(step, TRAIT_SHIFT) && operand(function, next, 0) == phi &&
                                        is_splat_of(loop->module, operand(function, next, 1), 1);
    if (!is_step || (search->tested != phi && search->tested != next))
        return false;
    search->phi = phi;
    search->next = next;
    search->step = step;
    return true;
}

static Scev *shift_amount(const Search *search)
{
    LoopVisit *loop = search->loop;
    return evolution_in(loop->evolution, operand(loop->function, search->tested, 1), loop->latch);
}

static bool match_movement(Search *search)
{
    LoopVisit *loop = search->loop;
    const Function *function = loop->function;
    Value tested = search->tested;
    if (match_carried_value(search, tested))
        return true;
    if (!is_binary_opcode(opcode_of(function, tested)))
        return false;
    if (match_carried_value(search, operand(function, tested, 0)) ||
        match_carried_value(search, operand(function, tested, 1)))
        return true;
    search->step = opcode_of(function, tested);
    if (!opcode_has(search->step, TRAIT_SHIFT) || is_defined_in_loop(loop, operand(function, tested, 0)))
        return false;
    Scev *amount = shift_amount(search);
    return is_affine_in(amount, loop->id) && scev_equals(scev_step(amount), 1) &&
           expansion_cost(loop, scev_start(amount), preheader_end(loop)) <= CHEAP_EXPANSION;
}

/* ---- The count ---- */

static Value first_tested(const Search *search, Builder *builder)
{
    LoopVisit *loop = search->loop;
    Function *function = loop->function;
    if (!search->phi) {
        Value amount = expand_scev(loop, scev_start(shift_amount(search)), builder->before);
        return build_binary(builder, search->step, 0, operand(function, search->tested, 0), amount);
    }
    Value start = value_on_entry(loop, search->phi);
    if (search->tested == search->phi)
        return start;
    Value one = int_constant(loop->module, type_of(function, start), 1);
    return build_binary(builder, search->step, 0, start,
                        search->step == OP_AND ? build_binary(builder, OP_SUB, 0, start, one) : one);
}

static Value count_zeros(Builder *builder, bool from_top, Value value)
{
    TypeId type = type_of(builder->function, value);
    return build_intrinsic(builder, from_top ? INTRINSIC_CTLZ : INTRINSIC_CTTZ, type, IDS(value, FALSE_VALUE));
}

/* Until the last set bit has left the mask. */
static Value count_until_empty(const Search *search, Builder *builder, Value first)
{
    Module *module = search->loop->module;
    TypeId type = type_of(builder->function, first);
    if (search->step == OP_AND)
        return build_intrinsic(builder, INTRINSIC_CTPOP, type, IDS(first));
    if (search->mask) {
        uint32_t ignored = (uint32_t)__builtin_ctzll(constant_at(module, search->mask)->bits);
        first = build_binary(builder, OP_LSHR, 0, first, int_constant(module, type, ignored));
    }
    Value width = int_constant(module, type, integer_width(module, type));
    return build_binary(builder, OP_SUB, FLAG_NUW, width, count_zeros(builder, search->step != OP_SHL, first));
}

/* The bits that will pass under the mask. */
static Value bits_to_come(const Search *search, Builder *builder, Value first)
{
    TypeId type = type_of(builder->function, first);
    Value one = int_constant(search->loop->module, type, 1),
          below = build_binary(builder, OP_SUB, 0, search->mask, one);
    Value wanted =
        search->step == OP_SHL ? build_binary(builder, OP_OR, 0, below, search->mask) : build_not(builder, below);
    return build_binary(builder, OP_AND, 0, first, wanted);
}

/* A search that finds nothing goes on forever, and so must the program. */
static void spin_if(LoopVisit *loop, Value condition)
{
    Function *function = loop->function;
    BlockId top = loop->preheader;
    loop->preheader = split_block_before(function, preheader_end(loop),
                                         derived_name(loop->module, block_at(function, top)->name, ".split"));
    BlockId spin =
        add_block(function, top, derived_name(loop->module, block_at(function, loop->header)->name, ".endless"));
    Builder builder = plain_builder(function, terminator_of(function, top));
    build_branch(&builder, condition, spin, loop->preheader);
    erase_inst(function, builder.before);
    position_at_end(&builder, spin);
    build_jump(&builder, spin);
}

/* ---- Counting instead ---- */

static void replace_after_loop(LoopVisit *loop, Value value, Value last)
{
    for_each_use (use, loop->function, value)
        if (!is_defined_in_loop(loop, user_of(loop->function, use)))
            set_use(loop->function, use, last);
}

static void count_to(LoopVisit *loop, const ExitBranch *exit, Value count)
{
    Function *function = loop->function;
    TypeId type = type_of(function, count);
    Value counter = add_phi(function, loop->header, type,
                            derived_name(loop->module, block_at(function, loop->header)->name, ".iv"));
    Builder builder = plain_builder(function, terminator_of(function, loop->latch));
    add_phi_entry(function, counter, int_constant(loop->module, type, 0), loop->preheader);
    add_phi_entry(function, counter, build_binary(&builder, OP_ADD, 0, counter, int_constant(loop->module, type, 1)),
                  loop->latch);
    position_before(&builder, exit->branch);
    replace_after_loop(loop, exit->condition, exit->leaves_if ? TRUE_VALUE : FALSE_VALUE);
    set_operand(function, exit->branch, 0,
                build_compare(&builder, exit->leaves_if ? ICMP_EQ : ICMP_NE, counter, count));
    forget_evolution(loop->evolution);
    rewrite_exit_values(loop);
    erase_dead_loop_code(loop);
}

/* Whether the loop will be left with nothing to do. The values in `known` get closed forms of their own. */
static bool would_die(LoopVisit *loop, IdSpan known)
{
    for_each (block, &loop->blocks) {
        for_each_inst (inst, loop->function, *block) {
            if (is_used_after_loop(loop, inst) && !span_contains(known, inst) &&
                !is_recurrence_of(evolution_of(loop->evolution, inst), loop->id))
                return false;
        }
    }
    return has_no_effects(loop);
}

static void settle_results(const Search *search, Builder *builder, Value first, Value count)
{
    LoopVisit *loop = search->loop;
    TypeId type = type_of(loop->function, first);
    if (search->step == OP_AND || !search->mask) {
        replace_after_loop(loop, search->tested, zero_constant(loop->module, type));
        return;
    }
    bool needs_next = search->tested == search->phi && is_used_after_loop(loop, search->next);
    if (!search->while_zero || !(needs_next || is_used_after_loop(loop, search->tested)))
        return;
    Value last = build_binary(builder, search->step, 0, first, count);
    replace_after_loop(loop, search->tested, last);
    if (needs_next)
        replace_after_loop(loop, search->next,
                           build_binary(builder, search->step, 0, last, int_constant(loop->module, type, 1)));
}

static LoopChange count_bits(Search *search)
{
    LoopVisit *loop = search->loop;
    Function *function = loop->function;
    if (!match_movement(search) || (search->step == OP_AND && search->mask) ||
        (search->mask && !search->while_zero && search->step != OP_LSHR))
        return LOOP_UNCHANGED;
    if (loop->pass->is_in_standard_pipeline &&
        !would_die(loop, IDS(search->tested, search->while_zero ? search->next : NO_VALUE)))
        return LOOP_UNCHANGED;
    /* A counter that shifts by the width or more gives poison, so only a carried value can be shifted forever. */
    bool may_not_end = search->phi && (search->while_zero || search->step == OP_ASHR) && !always_ends(loop);
    if (may_not_end && !search->while_zero) {
        Scev *start = evolution_in(loop->evolution, value_on_entry(loop, search->phi), loop->header);
        may_not_end = !start || !range_is_non_negative(
                                    scev_range(loop->evolution, facts_in(loop->evolution, loop->header), start));
    }
    if (may_not_end && !has_no_effects(loop))
        return LOOP_UNCHANGED;

    Builder builder = pass_builder(loop->pass, preheader_end(loop));
    Value first = first_tested(search, &builder), zero = zero_constant(loop->module, type_of(function, first));
    Value count, is_endless = NO_VALUE;
    if (search->while_zero) {
        Value coming = bits_to_come(search, &builder, first);
        Value found = count_zeros(&builder, search->step == OP_SHL, coming);
        count = build_binary(&builder, OP_SUB, 0, found, count_zeros(&builder, search->step == OP_SHL, search->mask));
        is_endless = may_not_end ? build_compare(&builder, ICMP_EQ, coming, zero) : NO_VALUE;
    } else {
        count = count_until_empty(search, &builder, first);
        is_endless = may_not_end ? build_compare(&builder, ICMP_SLT, first, zero) : NO_VALUE;
    }
    settle_results(search, &builder, first, count);
    count_to(loop, &search->exit, count);
    if (!is_endless)
        return LOOP_EDITED;
    spin_if(loop, is_endless);
    return LOOP_RESHAPED;
}

static LibraryFunction length_function(const Module *module, uint64_t character_size)
{
    uint64_t wide_size = 0;
    metadata_int(module, module_flag(module, TEXT("wchar_size")), &wide_size);
    return character_size == 1 ? LIB_STRLEN : character_size == wide_size ? LIB_WCSLEN : NOT_LIBRARY;
}

static bool count_characters(const Search *search)
{
    LoopVisit *loop = search->loop;
    Function *function = loop->function;
    Value load = search->tested, end = preheader_end(loop);
    uint32_t width = integer_width(loop->module, type_of(function, load));
    Scev *address = evolution_in(loop->evolution, operand(function, load, 0), loop->latch);
    LibraryFunction wanted = width % 8 == 0 ? length_function(loop->module, width / 8) : NOT_LIBRARY;
    if (search->mask || !wanted || !is_simple_access(inst_at(function, load)) || !is_affine_in(address, loop->id) ||
        address->pointer != PTR_TYPE || !scev_equals(scev_step(address), width / 8) ||
        alignment_bytes(inst_at(function, load)->alignment) < width / 8 || !would_die(loop, NO_IDS) ||
        expansion_cost(loop, scev_start(address), end) == NOT_EXPANDABLE)
        return false;
    const Global *callee = declare_library_function(function, wanted);
    if (!callee)
        return false;
    Builder builder = plain_builder(function, end);
    count_to(loop, &search->exit, build_call(&builder, callee, IDS(expand_scev(loop, scev_start(address), end))));
    return true;
}

LoopChange count_search_loop(LoopVisit *loop)
{
    Search search = {.loop = loop};
    if (!is_innermost(loop) || loop->exiting.count != 1 || !dominates_latch(loop, loop->exiting.items[0]) ||
        !match_exit_branch(loop, loop->exiting.items[0], &search.exit) || !match_test(&search))
        return LOOP_UNCHANGED;
    if (opcode_of(loop->function, search.tested) == OP_LOAD)
        return count_characters(&search) ? LOOP_EDITED : LOOP_UNCHANGED;
    return count_bits(&search);
}
