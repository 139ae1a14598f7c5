/* loop-idiom, and its rewriting of loops that fill or copy memory.
 *
 * A store, a memset and a memcpy are all pieces: so many bytes written in each iteration, from one byte or from a place
 * that moves in step. Pieces that lie side by side join up, and if they cover their stride, the loop covers a range. */
#include "analysis/effects.h"
#include "analysis/library.h"
#include "ir/block_write.h"
#include "opt/loop/idiom.h"
#include "opt/memory/available.h"

enum { MAX_PIECES = 32, MAX_ACCESSES = 128 };

typedef struct {
    Value writer, reader; /* The reader is a load, the call itself, or none. */
    Scev *to, *from, *size;
    Value byte;
    Alignment to_alignment, from_alignment;
} Piece;

/* Pieces in the order of their addresses. */
typedef struct {
    const Piece *pieces[MAX_PIECES];
    uint32_t count;
    Scev *size;
    bool descends;
} Run;

/* ---- Pieces ---- */

static Scev *moving_address(LoopVisit *loop, Value pointer, Value user)
{
    Scev *address = evolution_in(loop->evolution, pointer, block_of(loop->function, user));
    return is_affine_in(address, loop->id) ? address : NULL;
}

static bool holds_non_integral_pointer(const Module *module, TypeId type)
{
    if (is_aggregate_type(module, type))
        return module->layout.pointers.count > 1;
    return is_pointer_type(module, scalar_type(module, type)) && layout_of_pointer(module, type)->is_non_integral;
}

static bool describe_store(LoopVisit *loop, Value store, Piece *piece)
{
    Function *function = loop->function;
    Value value = operand(function, store, 0);
    TypeId type = type_of(function, value);
    bool is_copy = opcode_of(function, value) == OP_LOAD && is_defined_in_loop(loop, value) &&
                   is_simple_access(inst_at(function, value));
    *piece = (Piece){store, is_copy ? value : NO_VALUE, .to_alignment = inst_at(function, store)->alignment};
    piece->byte = is_defined_in_loop(loop, value) ? NO_VALUE : repeated_byte_of(function, value);
    if ((!is_copy && !piece->byte) || !is_simple_access(inst_at(function, store)) ||
        !has_fixed_size(loop->module, type) || type_bits(loop->module, type) % 8 != 0 ||
        holds_non_integral_pointer(loop->module, type) || attachment_of(function, store, ATTACH_NONTEMPORAL) ||
        !(piece->to = moving_address(loop, operand(function, store, 1), store)))
        return false;
    piece->size = scev_constant(loop->evolution, piece->to->width, store_size(loop->module, type));
    if (is_copy) {
        piece->from = moving_address(loop, operand(function, value, 0), store);
        piece->from_alignment = inst_at(function, value)->alignment;
    }
    return true;
}

static bool describe_call(LoopVisit *loop, Value call, Piece *piece)
{
    Function *function = loop->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if ((intrinsic != INTRINSIC_MEMSET && intrinsic != INTRINSIC_MEMCPY) || operand(function, call, 3) != FALSE_VALUE)
        return false;
    *piece = (Piece){call, .to = moving_address(loop, operand(function, call, 0), call),
                     .to_alignment = block_write_alignment(function, call, BLOCK_TARGET)};
    if (!piece->to)
        return false;
    Scev *size = evolution_in(loop->evolution, operand(function, call, 2), block_of(function, call));
    piece->size = scev_resize(loop->evolution, NULL, size, piece->to->width, false);
    if (intrinsic == INTRINSIC_MEMSET) {
        piece->byte = operand(function, call, 1);
    } else {
        piece->reader = call;
        piece->from = moving_address(loop, operand(function, call, 1), call);
        piece->from_alignment = block_write_alignment(function, call, BLOCK_SOURCE);
    }
    return scev_is_invariant(loop->evolution, piece->size, loop->id) && !is_defined_in_loop(loop, piece->byte);
}

static bool runs_in_every_iteration(const LoopVisit *loop, BlockId block)
{
    return loop_of(loop->forest, block) == loop->id && dominates_latch(loop, block) && dominates_all_exits(loop, block);
}

static uint32_t list_pieces(LoopVisit *loop, Piece *pieces)
{
    uint32_t count = 0;
    for_each (block, &loop->blocks) {
        if (!runs_in_every_iteration(loop, *block))
            continue;
        for_each_inst (inst, loop->function, *block) {
            Opcode opcode = opcode_of(loop->function, inst);
            Piece *piece = &pieces[count];
            if (count < MAX_PIECES && (opcode == OP_STORE ? describe_store(loop, inst, piece)
                                                          : opcode == OP_CALL && describe_call(loop, inst, piece)))
                count += piece->byte || (piece->from && scev_step(piece->from) == scev_step(piece->to));
        }
    }
    return count;
}

/* ---- Runs ---- */

static bool is_at_offset(const Scev *start, const Scev *address, const Scev *offset)
{
    int64_t distance;
    return scev_constant_difference(start, address, &distance) && distance > 0 && scev_equals(offset, distance);
}

/* Rewrites each sext in `part` as a zext, where the loop's guards show that the two agree. */
static Scev *with_plain_extensions(LoopVisit *loop, Scev *whole, Scev *part)
{
    Evolution *evolution = loop->evolution;
    if (part->kind == SCEV_SEXT &&
        range_is_non_negative(scev_range(evolution, facts_in(evolution, loop->header), part)))
        return scev_replace(evolution, whole, part,
                            scev_resize(evolution, NULL, part->operands[0], part->width, false));
    for (uint32_t i = 0; i < part->operand_count; i++)
        whole = with_plain_extensions(loop, whole, part->operands[i]);
    return whole;
}

static bool is_same_size(LoopVisit *loop, Scev *a, Scev *b)
{
    Scev *plain = a && b && a != b ? with_plain_extensions(loop, a, a) : NULL;
    return a && (a == b || (plain && plain == with_plain_extensions(loop, b, b)));
}

static bool gather_run(LoopVisit *loop, const Piece *pieces, uint32_t count, const Piece *first, Run *run)
{
    *run = (Run){{first}, 1, .size = first->size};
    Scev *stride = scev_step(first->to), *back = scev_scale(loop->evolution, stride, -1);
    while (!is_same_size(loop, run->size, stride) && !(run->descends = is_same_size(loop, run->size, back))) {
        const Piece *next = pieces;
        while (next < pieces + count &&
               !(next->writer && next->byte == first->byte && next->size->kind == SCEV_CONSTANT &&
                 is_at_offset(first->to, next->to, run->size) &&
                 (next->byte || is_at_offset(first->from, next->from, run->size))))
            next++;
        if (next == pieces + count || run->count == MAX_PIECES)
            return false;
        run->pieces[run->count++] = next;
        run->size = scev_add(loop->evolution, run->size, next->size);
    }
    return true;
}

static bool is_in_run(const Run *run, Value inst, bool as_reader)
{
    for (uint32_t i = 0; i < run->count; i++)
        if (inst == (as_reader ? run->pieces[i]->reader : run->pieces[i]->writer))
            return true;
    return false;
}

/* All that one side of a piece touches in the whole loop. */
static MemoryLocation whole_range(const Function *function, const Piece *piece, bool is_source)
{
    Value inst = is_source ? piece->reader : piece->writer;
    MemoryLocation location =
        whole_object(is_call(function, inst) ? operand(function, inst, is_source) : accessed_pointer(function, inst));
    location.tags = attachments_only(function->module, attachments_of(function, inst), ATTACHMENT_BIT(ATTACH_TBAA));
    return location;
}

/* Whether another access moves in step with the run, but too far away for the two ever to meet. */
static bool is_beyond_range(LoopVisit *loop, const Run *run, Value inst)
{
    Function *function = loop->function;
    Evolution *evolution = loop->evolution;
    Opcode opcode = opcode_of(function, inst);
    uint64_t max = exit_counts(evolution, loop->id)->max;
    int64_t distance, size;
    if ((opcode != OP_LOAD && opcode != OP_STORE) || !is_simple_access(inst_at(function, inst)) || max > INT32_MAX ||
        !match_scev_constant(run->size, &size) || size <= 0 || size > INT32_MAX || run->pieces[0]->to->width < 64 ||
        !scev_constant_difference(run->pieces[0]->to,
                                  evolution_in(evolution, accessed_pointer(function, inst), block_of(function, inst)),
                                  &distance))
        return false;
    MemoryLocation location = accessed_location(function, inst);
    int64_t reach = (int64_t)max * size;
    return has_known_size(location) && (distance >= reach + size || distance <= -reach - (int64_t)location.size);
}

static bool is_disturbed(LoopVisit *loop, const Run *run)
{
    Function *function = loop->function;
    AliasAnalysis *aliases = aliases_within(loop, loop->state);
    uint32_t accesses_left = work_limit(loop->module, MAX_ACCESSES);
    for_each (block, &loop->blocks) {
        for_each_inst (inst, function, *block) {
            if (!memory_access(function, inst) || is_in_run(run, inst, false) || is_in_run(run, inst, true))
                continue;
            for (uint32_t i = 0; i < run->count; i++) {
                const Piece *piece = run->pieces[i];
                if (accesses_left-- == 0 ||
                    (access_to_location(aliases, inst, whole_range(function, piece, false)) &&
                     !is_beyond_range(loop, run, inst)) ||
                    (piece->reader && may_modify(aliases, inst, whole_range(function, piece, true))))
                    return true;
            }
        }
    }
    return false;
}

/* NOT_INTRINSIC if the loop may read what it has written. */
static Intrinsic intrinsic_for(LoopVisit *loop, const Run *run)
{
    Function *function = loop->function;
    const Piece *first = run->pieces[0];
    if (first->byte)
        return INTRINSIC_MEMSET;
    bool overlaps = false;
    for (uint32_t i = 0; i < run->count * run->count; i++)
        overlaps |= may_alias(loop->state, whole_range(function, run->pieces[i / run->count], true),
                              whole_range(function, run->pieces[i % run->count], false));
    if (!overlaps)
        return INTRINSIC_MEMCPY;
    int64_t ahead, size;
    if (run->count > 1 || (first->reader != first->writer && !has_one_use(function, first->reader)) ||
        !match_scev_constant(run->size, &size) || !scev_constant_difference(first->to, first->from, &ahead))
        return NOT_INTRINSIC;
    return (run->descends ? ahead < 0 : ahead > 0) ? INTRINSIC_MEMMOVE : NOT_INTRINSIC;
}

/* ---- Rewriting ---- */

static void erase_run(LoopVisit *loop, const Run *run)
{
    Function *function = loop->function;
    for (uint32_t i = 0; i < run->count; i++) {
        Piece *piece = (Piece *)run->pieces[i];
        erase_inst(function, piece->writer);
        if (piece->reader && piece->reader != piece->writer && use_count(function, piece->reader) == 0)
            erase_inst(function, piece->reader);
        piece->writer = NO_VALUE;
    }
}

static bool replace_run(LoopVisit *loop, const Run *run, Scev *count)
{
    Function *function = loop->function;
    Evolution *evolution = loop->evolution;
    const Piece *first = run->pieces[0];
    Intrinsic intrinsic = intrinsic_for(loop, run);
    LibraryFunction needed = first->byte ? LIB_MEMSET : intrinsic == INTRINSIC_MEMCPY ? LIB_MEMCPY : LIB_MEMMOVE;
    if (!intrinsic || !may_call_library(function, needed) || is_disturbed(loop, run))
        return false;

    count = scev_resize(evolution, facts_in(evolution, loop->header), count, first->to->width, false);
    Scev *lowest = run->descends ? count : scev_constant(evolution, first->to->width, 0);
    Scev *to = scev_at_iteration(evolution, first->to, loop->id, lowest);
    Scev *from = first->byte ? to : scev_at_iteration(evolution, first->from, loop->id, lowest);
    Scev *size = scev_multiply(evolution, scev_offset(evolution, count, 1), run->size);
    Value end = preheader_end(loop);
    if ((expansion_cost(loop, to, end) | expansion_cost(loop, from, end) | expansion_cost(loop, size, end)) ==
        NOT_EXPANDABLE)
        return false;

    Value destination = expand_scev(loop, to, end);
    Value source = first->byte ? first->byte : expand_scev(loop, from, end);
    Builder builder = plain_builder(function, end);
    builder.location = location_of(function, first->writer);
    build_block_write(&builder, intrinsic, destination, first->to_alignment, source, first->from_alignment,
                      expand_scev(loop, size, end));
    remark(loop->pass, REMARK_DONE, first->writer, "turned a loop's stores into one %s",
           first->byte                     ? "memset"
           : intrinsic == INTRINSIC_MEMCPY ? "memcpy"
                                           : "memmove");
    erase_run(loop, run);
    return true;
}

/* Stores that fill or copy a whole range become one memset, memcpy or memmove before the loop. */
static bool replace_block_stores(LoopVisit *loop)
{
    Piece pieces[MAX_PIECES + 1];
    uint32_t piece_count = loop->exiting.count <= MAX_PIECES ? list_pieces(loop, pieces) : 0;
    Scev *count = piece_count ? backedge_count(loop->evolution, loop->id) : NULL;
    if (!count || scev_equals(count, 0) || !iterations_complete(loop->evolution, loop->id))
        return false;
    bool changed = false;
    for (uint32_t i = 0; i < piece_count; i++) {
        Run run;
        changed |= pieces[i].writer && gather_run(loop, pieces, piece_count, &pieces[i], &run) &&
                   replace_run(loop, &run, count);
    }
    if (changed)
        erase_dead_loop_code(loop);
    return changed;
}

static LoopChange recognize_idioms(LoopVisit *loop)
{
    return replace_block_stores(loop) ? LOOP_EDITED : count_search_loop(loop);
}

bool run_loop_idiom(Pass *pass)
{
    AliasAnalysis aliases = start_loop_alias_analysis(pass);
    return visit_loops(pass, ALL_LOOPS, recognize_idioms, &aliases);
}
