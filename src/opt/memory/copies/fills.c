/* Neighbouring stores and fills of one byte value become one fill, which the back end writes in wide pieces. */
#include "analysis/effects.h"
#include "opt/memory/available.h"
#include "opt/memory/copies/copies.h"

enum { MAX_PIECES = 64, MAX_INSTS_SCANNED = 256, ENOUGH_STORES = 4, ENOUGH_BYTES = 16, WORD_BYTES = 8 };

typedef struct {
    Value inst, pointer;
    int64_t begin, end;
    Alignment alignment;
} Piece;

typedef struct {
    Piece pieces[MAX_PIECES]; /* By offset. */
    uint32_t count;
    Value byte, base;
} Run;

static bool describe_piece(CopyOptimizer *optimizer, Value inst, Piece *piece, Value *byte)
{
    Function *function = optimizer->function;
    BlockWrite fill;
    if (match_block_write(function, inst, &fill)) {
        *piece = (Piece){inst, fill.target, 0, (int64_t)fill.size, block_write_alignment(function, inst, BLOCK_TARGET)};
        *byte = fill.byte;
        return fill.intrinsic == INTRINSIC_MEMSET && fill.has_size && !fill.is_volatile && fill.size <= INT32_MAX;
    }
    if (opcode_of(function, inst) != OP_STORE || !is_simple_access(inst_at(function, inst)))
        return false;
    TypeId type = accessed_type(function, inst), scalar = scalar_type(optimizer->module, type);
    if (!(*byte = repeated_byte_of(function, operand(function, inst, 0))) || !has_fixed_size(optimizer->module, type) ||
        store_size(optimizer->module, type) > INT32_MAX || attachment_of(function, inst, ATTACH_NONTEMPORAL) ||
        (is_pointer_type(optimizer->module, scalar) && layout_of_pointer(optimizer->module, scalar)->is_non_integral))
        return false;
    *piece = (Piece){inst, operand(function, inst, 1), 0, (int64_t)store_size(optimizer->module, type),
                     inst_at(function, inst)->alignment};
    return true;
}

static bool add_piece(CopyOptimizer *optimizer, Run *run, Value inst)
{
    Piece piece;
    Value byte;
    if (run->count == MAX_PIECES || !describe_piece(optimizer, inst, &piece, &byte))
        return false;
    if (!run->count)
        run->base = piece.pointer;
    if (!run->count ||
        (is_undef_or_poison(optimizer->module, run->byte) && is_constant(byte) && !is_poison(optimizer->module, byte)))
        run->byte = byte;
    if ((byte != run->byte && !(is_undef_or_poison(optimizer->module, byte) && is_constant(run->byte))) ||
        !find_distance(&optimizer->aliases, piece.pointer, run->base, &piece.begin) ||
        piece.begin != (int32_t)piece.begin)
        return false;
    piece.end += piece.begin;
    uint32_t place = run->count++;
    for (; place && run->pieces[place - 1].begin > piece.begin; place--)
        run->pieces[place] = run->pieces[place - 1];
    run->pieces[place] = piece;
    return true;
}

static bool is_worth_a_fill(const Function *function, const Piece *pieces, uint32_t count, uint64_t size)
{
    for (uint32_t i = 0; i < count; i++)
        if (opcode_of(function, pieces[i].inst) == OP_STORE
                ? is_aggregate_type(function->module, accessed_type(function, pieces[i].inst))
                : count > 1)
            return true;
    return count >= ENOUGH_STORES || (count > 1 && size >= ENOUGH_BYTES) ||
           (count > 2 && count > size / WORD_BYTES + size % WORD_BYTES);
}

/* The fill takes the place of the piece that comes last, where all the addresses are known. */
static void replace_by_fill(CopyOptimizer *optimizer, const Piece *pieces, uint32_t count, Value byte, uint64_t size)
{
    Function *function = optimizer->function;
    Value last = pieces[0].inst;
    for (uint32_t i = 1; i < count; i++)
        if (comes_before(function, last, pieces[i].inst))
            last = pieces[i].inst;
    Builder builder = plain_builder(function, last);
    Value fill = build_block_write(&builder, INTRINSIC_MEMSET, pieces[0].pointer, pieces[0].alignment, byte, 0,
                                   int_constant(optimizer->module, I64_TYPE, size));
    replace_memory_write(&optimizer->memory, last, fill);
    for (uint32_t i = 0; i < count; i++)
        erase_write(optimizer, pieces[i].inst);
}

bool merge_into_fills(CopyOptimizer *optimizer, Value first)
{
    const Function *function = optimizer->function;
    Run run;
    run.count = 0;
    if (!add_piece(optimizer, &run, first))
        return false;
    uint32_t steps_left = work_limit(optimizer->module, MAX_INSTS_SCANNED);
    for (Value inst = next_inst(function, first); inst && steps_left--; inst = next_inst(function, inst))
        if (!only_marks_code(intrinsic_of(function, inst)) &&
            (memory_access(function, inst) ? !add_piece(optimizer, &run, inst) : !always_continues(function, inst)))
            break;
    bool changed = false;
    for (uint32_t begin = 0, end; begin < run.count; begin = end) {
        int64_t reach = run.pieces[begin].end;
        for (end = begin + 1; end < run.count && run.pieces[end].begin <= reach; end++)
            reach = max_signed(reach, run.pieces[end].end);
        uint64_t size = (uint64_t)(reach - run.pieces[begin].begin);
        if (!is_worth_a_fill(function, run.pieces + begin, end - begin, size))
            continue;
        replace_by_fill(optimizer, run.pieces + begin, end - begin, run.byte, size);
        changed = true;
    }
    return changed;
}
