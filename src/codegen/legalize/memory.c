/* Copies, fills and comparisons of memory: a few moves if they are short, and otherwise a call or a loop. Also the
 * other library functions that are worth doing in line. */
#include "analysis/library.h"
#include "codegen/legalize/steps.h"
#include "ir/block_write.h"
#include "ir/branch_weights.h"
#include "ir/fold.h"

enum { MOST_COPY_MOVES = 8, MOST_FILL_MOVES = 16, MOST_COMPARED_WORDS = 4 };

/* ---- Covering bytes with moves ---- */

typedef struct {
    TypeId type;
    uint64_t offset;
} Move;

typedef struct {
    Move items[MOST_FILL_MOVES];
    uint32_t count;
} Moves;

/* `bytes` is a power of two. */
static TypeId move_type(Legalizer *legalizer, uint64_t bytes)
{
    uint32_t word = word_bits(legalizer) / 8;
    if (bytes <= word)
        return integer_type(legalizer->module, 8 * (uint32_t)bytes);
    return vector_type(legalizer->module, legalizer->legality->word, (uint32_t)bytes / word, false);
}

/* The last move may overlap the one before, if it then does the work of several. */
static bool plan_moves(Legalizer *legalizer, Moves *moves, uint64_t size, uint64_t widest, uint32_t limit,
                       bool may_overlap)
{
    moves->count = 0;
    for (uint64_t done = 0; done < size;) {
        if (moves->count == limit)
            return false;
        uint64_t rest = size - done, bytes = min_unsigned(widest, UINT64_C(1) << floor_log2(rest));
        if (may_overlap && done && rest < widest && bytes < rest) {
            bytes *= 2;
            done = size - bytes;
        }
        moves->items[moves->count++] = (Move){move_type(legalizer, bytes), done};
        done += bytes;
    }
    return true;
}

/* ---- Copies and fills ---- */

typedef struct {
    BlockWrite write;
    Alignment target_alignment, source_alignment;
    uint64_t widest;
    Value patterns[8]; /* Of a fill, by the logarithm of their bytes. */
} Transfer;

static Value pattern_for(Legalizer *legalizer, Transfer *transfer, TypeId type)
{
    Module *module = legalizer->module;
    Value *pattern = &transfer->patterns[floor_log2(store_size(module, type))];
    if (*pattern)
        return *pattern;
    if (is_vector_type(module, type))
        return *pattern = build_splat(&legalizer->builder, pattern_for(legalizer, transfer, scalar_type(module, type)),
                                      (uint32_t)element_count(module, type));
    return *pattern =
               binary_with(legalizer, OP_MUL, resize(legalizer, transfer->write.byte, type, false), UINT64_MAX / 255);
}

static Value mark_access(Legalizer *legalizer, const Transfer *transfer, Value access)
{
    inst_at(legalizer->function, access)->flags = transfer->write.is_volatile ? FLAG_VOLATILE : 0;
    return access;
}

static Value read_move(Legalizer *legalizer, Transfer *transfer, Move move)
{
    Module *module = legalizer->module;
    Value source = transfer->write.source;
    if (!source)
        return pattern_for(legalizer, transfer, move.type);
    if (is_constant(source) && !transfer->write.is_volatile && !is_vector_type(module, move.type)) {
        Value offset = int_constant(module, index_type(module, value_type(legalizer, source)), move.offset);
        Inst step = {.opcode = OP_GEP, .type = value_type(legalizer, source), .element_type = I8_TYPE};
        Value address = fold_operation(module, legalizer->scratch, &step, IDS(source, offset));
        Value known = address ? fold_load(module, legalizer->scratch, address, move.type) : NO_VALUE;
        if (is_number(module, known))
            return known;
    }
    Value pointer = build_byte_offset(&legalizer->builder, 0, source, (int64_t)move.offset);
    return mark_access(legalizer, transfer,
                       build_load(&legalizer->builder, move.type, pointer,
                                  alignment_at_offset(transfer->source_alignment, move.offset)));
}

static void write_move(Legalizer *legalizer, const Transfer *transfer, Move move, Value value)
{
    Value pointer = build_byte_offset(&legalizer->builder, 0, transfer->write.target, (int64_t)move.offset);
    mark_access(
        legalizer, transfer,
        build_store(&legalizer->builder, value, pointer, alignment_at_offset(transfer->target_alignment, move.offset)));
}

/* All is read before any is written, which memmove needs and the processor likes. */
static void make_moves(Legalizer *legalizer, Transfer *transfer, const Moves *moves)
{
    Value values[COUNT_OF(moves->items)];
    for (uint32_t i = 0; i < moves->count; i++)
        values[i] = read_move(legalizer, transfer, moves->items[i]);
    for (uint32_t i = 0; i < moves->count; i++)
        write_move(legalizer, transfer, moves->items[i], values[i]);
}

/* Moves the bytes from `start` to `end`, `stride` at a time. */
static void move_in_loop(Legalizer *legalizer, Transfer transfer, Value start, Value end, uint64_t stride,
                         bool is_backward)
{
    Region guard = begin_if(legalizer, compare(legalizer, ICMP_NE, start, end));
    Move move = {move_type(legalizer, stride), 0};
    if (transfer.write.byte)
        pattern_for(legalizer, &transfer, move.type);
    Region loop = begin_loop(legalizer);
    Value position = loop_variable(legalizer, loop, is_backward ? end : start);
    Value next = binary_with(legalizer, is_backward ? OP_SUB : OP_ADD, position, (int64_t)stride);
    transfer.write.target = offset_pointer(legalizer, transfer.write.target, is_backward ? next : position);
    if (transfer.write.source)
        transfer.write.source = offset_pointer(legalizer, transfer.write.source, is_backward ? next : position);
    transfer.target_alignment = alignment_at_offset(transfer.target_alignment, stride);
    transfer.source_alignment = alignment_at_offset(transfer.source_alignment, stride);
    write_move(legalizer, &transfer, move, read_move(legalizer, &transfer, move));
    set_next_value(legalizer, position, next);
    end_loop(legalizer, loop, compare(legalizer, ICMP_NE, next, is_backward ? start : end));
    end_if(legalizer, guard, NO_VALUE, NO_VALUE);
}

static void move_all_in_loops(Legalizer *legalizer, const Transfer *transfer, Value length, bool is_backward)
{
    Value zero = number_like(legalizer, length, 0),
          bulk = binary_with(legalizer, OP_AND, length, -(int64_t)transfer->widest);
    if (is_backward)
        move_in_loop(legalizer, *transfer, bulk, length, 1, true);
    move_in_loop(legalizer, *transfer, zero, bulk, transfer->widest, is_backward);
    if (!is_backward && bulk != length)
        move_in_loop(legalizer, *transfer, bulk, length, 1, false);
}

static void transfer_in_loops(Legalizer *legalizer, const Transfer *transfer, Value length)
{
    const BlockWrite *write = &transfer->write;
    if (write->intrinsic != INTRINSIC_MEMMOVE) {
        move_all_in_loops(legalizer, transfer, length, false);
        return;
    }
    Value source = convert(legalizer, OP_ADDRSPACECAST, write->source, PTR_TYPE);
    Value goes_up = compare(legalizer, ICMP_ULT, source, convert(legalizer, OP_ADDRSPACECAST, write->target, PTR_TYPE));
    for (int is_backward = 0; is_backward < 2; is_backward++) {
        Region region = begin_if(legalizer, is_backward ? goes_up : invert(legalizer, goes_up));
        move_all_in_loops(legalizer, transfer, length, is_backward);
        end_if(legalizer, region, NO_VALUE, NO_VALUE);
    }
}

static bool may_call_for(const Legalizer *legalizer, const BlockWrite *write)
{
    return legalizer->legality->has_library && write->intrinsic != INTRINSIC_MEMCPY_INLINE &&
           write->intrinsic != INTRINSIC_MEMSET_INLINE && value_type(legalizer, write->target) == PTR_TYPE &&
           (!write->source || value_type(legalizer, write->source) == PTR_TYPE);
}

Value lower_block_write(Legalizer *legalizer, Value inst)
{
    const Legality *legality = legalizer->legality;
    Compilation *compilation = legalizer->compilation;
    Transfer transfer = {
        .widest =
            store_size(legalizer->module, legality->widest_move ? legality->widest_move(compilation) : legality->word)};
    BlockWrite *write = &transfer.write;
    match_block_write(legalizer->function, inst, write);
    if (!write->source && !write->is_volatile && is_undef_or_poison(legalizer->module, write->byte))
        return LOWERED;
    transfer.target_alignment =
        (Alignment)max_unsigned(block_write_alignment(legalizer->function, inst, BLOCK_TARGET), 1);
    transfer.source_alignment =
        (Alignment)max_unsigned(block_write_alignment(legalizer->function, inst, BLOCK_SOURCE), 1);
    uint32_t limit = (write->source ? MOST_COPY_MOVES : MOST_FILL_MOVES) >> (size_priority(compilation->pass) > 0);
    Moves moves;
    if (write->has_size && plan_moves(legalizer, &moves, write->size, transfer.widest, limit, !write->is_volatile)) {
        make_moves(legalizer, &transfer, &moves);
        return LOWERED;
    }
    Value length =
        resize(legalizer, write->length, index_type(legalizer->module, value_type(legalizer, write->target)), false);
    if (!may_call_for(legalizer, write)) {
        transfer_in_loops(legalizer, &transfer, length);
        return LOWERED;
    }
    Value second = write->source ? write->source : resize(legalizer, write->byte, I32_TYPE, false);
    return replace_by_runtime(legalizer, inst, intrinsic_base_name(write->intrinsic).bytes, PTR_TYPE,
                              IDS(write->target, second, length));
}

Value lower_pattern_fill(Legalizer *legalizer, Value inst)
{
    Value target = input(legalizer, inst, 0), pattern = input(legalizer, inst, 1);
    Value count = resize(legalizer, input(legalizer, inst, 2), I64_TYPE, false);
    Region guard = begin_if(legalizer, compare_with(legalizer, ICMP_NE, count, 0)), loop = begin_loop(legalizer);
    Value index = loop_variable(legalizer, loop, number_like(legalizer, count, 0));
    Value pointer = build_gep(&legalizer->builder, 0, value_type(legalizer, pattern), IDS(target, index));
    Value store = build_store(&legalizer->builder, pattern, pointer, alignment_from_bytes(1));
    inst_at(legalizer->function, store)->flags = immediate_input(legalizer, inst, 3) ? FLAG_VOLATILE : 0;
    Value next = binary_with(legalizer, OP_ADD, index, 1);
    set_next_value(legalizer, index, next);
    end_loop(legalizer, loop, compare(legalizer, ICMP_NE, next, count));
    end_if(legalizer, guard, NO_VALUE, NO_VALUE);
    return LOWERED;
}

/* ---- Comparisons ---- */

static Value read_compared(Legalizer *legalizer, Value call, uint32_t side, Move move)
{
    Transfer transfer = {.write.source = input(legalizer, call, side), .source_alignment = alignment_from_bytes(1)};
    return read_move(legalizer, &transfer, move);
}

static bool is_test_for_zero(const Function *function, Value inst)
{
    return opcode_of(function, inst) == OP_ICMP && is_equality_predicate(inst_at(function, inst)->predicate) &&
           is_zero(function->module, operand(function, inst, 1));
}

static bool is_only_tested_for_zero(Function *function, Value call)
{
    for_each_use (use, function, call)
        if (!is_test_for_zero(function, user_of(function, use)))
            return false;
    return true;
}

/* Users that test the result for zero are made to test the differences themselves. */
static Value find_any_difference(Legalizer *legalizer, Value call, const Moves *moves)
{
    Value differences = zero_constant(legalizer->module, moves->items[0].type);
    for (uint32_t i = 0; i < moves->count; i++) {
        Value left = read_compared(legalizer, call, 0, moves->items[i]);
        Value here = binary(legalizer, OP_XOR, left, read_compared(legalizer, call, 1, moves->items[i]));
        differences = binary(legalizer, OP_OR, resize(legalizer, here, moves->items[0].type, false), differences);
    }
    for_each_use (use, legalizer->function, call) {
        Value user = user_of(legalizer->function, use);
        if (is_test_for_zero(legalizer->function, user))
            set_operands(legalizer->function, user, IDS(differences, number_like(legalizer, differences, 0)), NO_IDS);
    }
    return resize(legalizer, compare_with(legalizer, ICMP_NE, differences, 0), value_type(legalizer, call), false);
}

/* The first words that differ decide, read with their first byte highest. */
static Value find_order(Legalizer *legalizer, Value call, const Moves *moves)
{
    Value deciding[2] = {0};
    for (uint32_t i = moves->count; i-- > 0;) {
        Value words[2];
        for (uint32_t side = 0; side < 2; side++)
            words[side] =
                resize(legalizer, read_compared(legalizer, call, side, moves->items[i]), moves->items[0].type, false);
        Value differ = deciding[0] ? compare(legalizer, ICMP_NE, words[0], words[1]) : TRUE_VALUE;
        for (uint32_t side = 0; side < 2; side++)
            deciding[side] = deciding[side] ? choose(legalizer, differ, words[side], deciding[side]) : words[side];
    }
    for (uint32_t side = 0; side < 2 && moves->items[0].type != I8_TYPE; side++)
        deciding[side] = apply(legalizer, INTRINSIC_BSWAP, IDS(deciding[side]));
    return build_intrinsic(&legalizer->builder, INTRINSIC_UCMP, value_type(legalizer, call), (IdSpan){deciding, 2});
}

static Value lower_comparison(Legalizer *legalizer, Value call, bool wants_order)
{
    uint64_t size;
    Moves moves;
    if (!match_int(legalizer->module, input(legalizer, call, 2), &size) || size == 0 ||
        !plan_moves(legalizer, &moves, size, word_bits(legalizer) / 8, MOST_COMPARED_WORDS, true))
        return call;
    if (!wants_order || is_only_tested_for_zero(legalizer->function, call))
        return find_any_difference(legalizer, call, &moves);
    return moves.count <= MOST_COMPARED_WORDS / 2 ? find_order(legalizer, call, &moves) : call;
}

/* ---- Library calls ---- */

/* The call is needed only to set errno, for a negative number. */
static Value lower_square_root(Legalizer *legalizer, Value call)
{
    Function *function = legalizer->function;
    Value number = input(legalizer, call, 0), root = apply(legalizer, INTRINSIC_SQRT, IDS(number));
    Region region = begin_if(legalizer, compare(legalizer, FCMP_OLT, number, float_like(legalizer, number, 0)));
    set_branch_weights(function, legalizer->scratch, region.entry, (const double[]){1, 2000}, 2);
    Value slow = build(&legalizer->builder, *inst_at(function, call), operands_of(function, call), NO_IDS);
    set_call_attributes(
        function, slow,
        list_with(legalizer->module, signature_of(function, call)->attributes, FUNCTION_PLACE, ATTR_NOBUILTIN, 0));
    return end_if(legalizer, region, slow, root);
}

bool is_lowered_library_call(const Function *function, Value call)
{
    LibraryFunction callee =
        library_function_of(function->module, as_global(function->module, callee_of(function, call)));
    if (callee != LIB_MEMCMP && callee != LIB_BCMP && callee != LIB_SQRT && callee != LIB_SQRTF)
        return false;
    const Inst *inst = inst_at(function, call);
    return inst->opcode == OP_CALL && inst->tail_kind != TAIL_MUST && library_call(function, call);
}

Value lower_library_call(Legalizer *legalizer, Value inst)
{
    if (legalizer->compilation->level == 0 || size_priority(legalizer->compilation->pass) > 1)
        return inst;
    LibraryFunction callee = library_call(legalizer->function, inst);
    if (callee == LIB_MEMCMP || callee == LIB_BCMP)
        return lower_comparison(legalizer, inst, callee == LIB_MEMCMP);
    return legalizer->is_strict ? inst : lower_square_root(legalizer, inst);
}
