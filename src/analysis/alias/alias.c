/* Answers whether two locations overlap: from their objects, then their tags, then their offsets, and last by taking
 * phis and selects apart. A question that comes round again through a loop is supposed to have the answer "no alias".
 * If all else then bears that out, it holds by induction over the iterations. */
#include "analysis/alias/tables.h"
#include "analysis/pointers.h"
#include "analysis/target.h"

enum { MAX_MERGE_STEPS = 24, MAX_MERGE_DEPTH = 8 };

typedef struct {
    Value a, b;
    uint64_t size_a, size_b;
    bool crosses_iterations;
} Question;

typedef struct {
    AliasAnalysis *analysis;
    uint32_t steps_left, depth;
    bool crosses_iterations;
    Question open[MAX_MERGE_DEPTH];
} Search;

static AliasResult compare(Search *search, MemoryLocation a, MemoryLocation b);

static bool is_same_value(const Search *search, Value a, Value b)
{
    return a == b && !(search->crosses_iterations && may_be_in_cycle(search->analysis, a));
}

/* ---- Objects ---- */

static bool is_out_of_reach(AliasAnalysis *analysis, PointerOrigin local, PointerOrigin other)
{
    if (!(local.traits & OBJECT_IS_LOCAL))
        return false;
    return (other.traits & OBJECT_IS_ARGUMENT) ||
           ((other.traits & OBJECT_COMES_FROM_OUTSIDE) && !is_captured_before(analysis, local.object, other.object));
}

static bool is_too_small(const Function *function, PointerOrigin origin, MemoryLocation access)
{
    uint64_t size;
    return (origin.traits & OBJECT_IS_IDENTIFIED) && has_exact_size(access) &&
           object_size(function, origin.object, &size) && size < access.size;
}

/* ---- Phis and selects ---- */

static AliasResult either(AliasResult first, AliasResult second)
{
    return first == second ? first : first >= PARTIAL_ALIAS && second >= PARTIAL_ALIAS ? PARTIAL_ALIAS : MAY_ALIAS;
}

static MemoryLocation moved_to(MemoryLocation location, Value pointer)
{
    location.pointer = pointer;
    return location;
}

static AliasResult compare_select(Search *search, MemoryLocation select, MemoryLocation other)
{
    const Function *function = search->analysis->function;
    bool is_paired = opcode_of(function, other.pointer) == OP_SELECT &&
                     is_same_value(search, operand(function, select.pointer, 0), operand(function, other.pointer, 0));
    AliasResult results[2];
    for (uint32_t i = 0; i < 2; i++) {
        results[i] = compare(search, moved_to(select, operand(function, select.pointer, 1 + i)),
                             is_paired ? moved_to(other, operand(function, other.pointer, 1 + i)) : other);
        if (results[i] == MAY_ALIAS)
            return MAY_ALIAS;
    }
    return either(results[0], results[1]);
}

static AliasResult compare_phi(Search *search, MemoryLocation phi, MemoryLocation other)
{
    const Function *function = search->analysis->function;
    uint32_t count = operands_of(function, phi.pointer).count;
    if (count > search->steps_left || count != predecessors_of(function, block_of(function, phi.pointer)).count)
        return MAY_ALIAS;
    bool crossed_before = search->crosses_iterations;
    bool is_paired = !crossed_before && opcode_of(function, other.pointer) == OP_PHI &&
                     block_of(function, other.pointer) == block_of(function, phi.pointer) &&
                     operands_of(function, other.pointer).count == count;
    search->crosses_iterations = !is_paired;
    AliasResult result = MAY_ALIAS;
    for (uint32_t i = 0; i < count; i++) {
        MemoryLocation twin = other;
        if (is_paired)
            twin.pointer = operand(function, other.pointer,
                                   phi_index(function, other.pointer, phi_blocks(function, phi.pointer).items[i], i));
        AliasResult entry = compare(search, moved_to(phi, operand(function, phi.pointer, i)), twin);
        result = i ? either(result, entry) : entry;
        if (result == MAY_ALIAS)
            break;
    }
    search->crosses_iterations = crossed_before;
    return result;
}

static bool is_open(const Search *search, Question question)
{
    for (const Question *open = search->open; open != search->open + search->depth; open++)
        if (open->a == question.a && open->b == question.b && open->size_a == question.size_a &&
            open->size_b == question.size_b && open->crosses_iterations == question.crosses_iterations)
            return true;
    return false;
}

static AliasResult compare_merges(Search *search, MemoryLocation a, MemoryLocation b)
{
    const Function *function = search->analysis->function;
    Opcode opcode_a = opcode_of(function, a.pointer), opcode_b = opcode_of(function, b.pointer);
    if (opcode_a != OP_PHI && (opcode_b == OP_PHI || opcode_a != OP_SELECT)) {
        SWAP(a, b);
        SWAP(opcode_a, opcode_b);
    }
    Question question = {a.pointer, b.pointer, a.size, b.size, search->crosses_iterations};
    if (opcode_a == OP_PHI && is_open(search, question))
        return NO_ALIAS;
    if ((opcode_a != OP_PHI && opcode_a != OP_SELECT) || search->depth == MAX_MERGE_DEPTH)
        return MAY_ALIAS;
    search->open[search->depth++] = question;
    AliasResult result = opcode_a == OP_PHI ? compare_phi(search, a, b) : compare_select(search, a, b);
    search->depth--;
    return result;
}

/* ---- Locations ---- */

static AliasResult compare_addresses(Search *search, MemoryLocation a, MemoryLocation b, PointerOrigin origin_a,
                                     PointerOrigin origin_b)
{
    OffsetComparison offsets = compare_offsets(search->analysis, a, b, search->crosses_iterations);
    if (is_same_value(search, offsets.base_a, offsets.base_b))
        return offsets.result;
    if (!((origin_a.traits | origin_b.traits) & OBJECT_IS_MERGE))
        return MAY_ALIAS;
    if (offsets.is_constant && offsets.distance == 0) {
        AliasResult result = compare_merges(search, moved_to(a, offsets.base_a), moved_to(b, offsets.base_b));
        if (result != MAY_ALIAS || (offsets.base_a == origin_a.object && offsets.base_b == origin_b.object))
            return result;
    }
    return compare_merges(search, whole_object(origin_a.object), whole_object(origin_b.object)) == NO_ALIAS ? NO_ALIAS
                                                                                                            : MAY_ALIAS;
}

static AliasResult compare(Search *search, MemoryLocation a, MemoryLocation b)
{
    AliasAnalysis *analysis = search->analysis;
    PointerOrigin origin_a = origin_of(analysis, a.pointer), origin_b = origin_of(analysis, b.pointer);
    if (is_same_value(search, origin_a.base, origin_b.base)) {
        uint32_t bits =
            layout_of_pointer(analysis->function->module, type_of(analysis->function, a.pointer))->index_bits;
        uint64_t distance = (uint64_t)origin_a.offset - (uint64_t)origin_b.offset;
        return alias_at_distance(sign_extend(distance, (uint32_t)min_unsigned(bits, 64)), a, b);
    }
    bool is_one_object = origin_a.object == origin_b.object;
    if (!is_one_object && ((origin_a.traits | origin_b.traits) & OBJECT_IS_NOWHERE))
        return NO_ALIAS;
    if (!is_one_object && (origin_a.traits & origin_b.traits & OBJECT_IS_IDENTIFIED))
        return NO_ALIAS;
    if (search->depth == 0 && are_tags_disjoint(analysis, a.tags, b.tags))
        return NO_ALIAS;
    if (!is_one_object &&
        (is_out_of_reach(analysis, origin_a, origin_b) || is_out_of_reach(analysis, origin_b, origin_a) ||
         is_too_small(analysis->function, origin_a, b) || is_too_small(analysis->function, origin_b, a)))
        return NO_ALIAS;
    if (search->steps_left == 0 || !(is_one_object || ((origin_a.traits | origin_b.traits) & OBJECT_IS_MERGE)))
        return MAY_ALIAS;
    search->steps_left--;
    return compare_addresses(search, a, b, origin_a, origin_b);
}

static bool are_in_separate_spaces(const Function *function, Value a, Value b)
{
    const Module *module = function->module;
    if (!module->target || !module->target->has_flat_addresses)
        return false;
    uint32_t first = type_at(module, scalar_type(module, type_of(function, a)))->address_space;
    uint32_t second = type_at(module, scalar_type(module, type_of(function, b)))->address_space;
    uint32_t overlapping = module->target->overlapping_address_spaces;
    return first != second && first != 0 && second != 0 && first < 32 && second < 32 &&
           !(overlapping >> first & overlapping >> second & 1);
}

AliasResult alias(AliasAnalysis *analysis, MemoryLocation a, MemoryLocation b)
{
    if (a.size == 0 || b.size == 0)
        return NO_ALIAS;
    if (!a.pointer || !b.pointer)
        return MAY_ALIAS;
    if (are_in_separate_spaces(analysis->function, a.pointer, b.pointer))
        return NO_ALIAS;
    Search search;
    search.analysis = analysis;
    search.steps_left = work_limit(analysis->function->module, MAX_MERGE_STEPS);
    search.depth = 0;
    search.crosses_iterations = analysis->crosses_iterations;
    return compare(&search, a, b);
}
