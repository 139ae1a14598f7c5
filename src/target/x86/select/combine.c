/* Narrow accesses to neighbouring bytes that make up one wider access, in either byte order. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "target/x86/select/internal.h"

enum { MOST_PIECES = 8, STORE_SEARCH_LIMIT = 32 };

typedef struct {
    Value access;
    int64_t offset; /* From the base that all share. */
    uint32_t size;
    Value whole;   /* What a store takes its bytes from; NO_VALUE for a number. */
    uint64_t bits; /* That number, or where in the whole the bytes start. */
} Piece;

typedef struct {
    Piece items[MOST_PIECES]; /* By offset. */
    uint32_t count;
    Value base;
} Pieces;

/* Fails if the piece has another base, or overlaps another. */
static bool add_piece(const Selector *selector, Pieces *pieces, Piece piece)
{
    PointerOffset address =
        strip_constant_offsets(selector->function, accessed_pointer(selector->function, piece.access));
    if (pieces->count == MOST_PIECES || (pieces->count && address.base != pieces->base) ||
        !fits_32_bits(address.offset))
        return false;
    piece.offset = address.offset;
    uint32_t place = 0;
    for (const Piece *other = pieces->items; other < pieces->items + pieces->count; other++) {
        if (other->offset < piece.offset + piece.size && piece.offset < other->offset + other->size)
            return false;
        place += other->offset < piece.offset;
    }
    memmove(pieces->items + place + 1, pieces->items + place, (pieces->count++ - place) * sizeof piece);
    pieces->items[place] = piece;
    pieces->base = address.base;
    return true;
}

/* The bytes that the pieces cover, if they leave no gap and one access can move them; otherwise 0. */
static uint8_t size_of_run(const Piece *first, const Piece *last)
{
    for (const Piece *piece = first; piece < last; piece++)
        if (piece->offset + piece->size != piece[1].offset)
            return 0;
    int64_t size = last->offset + last->size - first->offset;
    return size == 2 || size == 4 || size == 8 || size == 16 ? (uint8_t)size : 0;
}

static bool is_in_byte_order(const Piece *first, const Piece *last, bool is_reversed)
{
    for (const Piece *piece = first; piece <= last; piece++) {
        int64_t place = is_reversed ? last->offset - piece->offset : piece->offset - first->offset;
        if (piece->whole != first->whole || piece->bits != 8 * (uint64_t)place || (is_reversed && piece->size > 1))
            return false;
    }
    return true;
}

static Address address_of_piece(Selector *selector, const Piece *piece)
{
    return match_address(selector, accessed_pointer(selector->function, piece->access));
}

/* ---- Loads ---- */

static bool gather_loads(const Selector *selector, Pieces *pieces, Value value, uint32_t depth)
{
    if (value == selector->current || is_foldable_as(selector, value, OP_OR))
        return depth < MOST_PIECES && gather_loads(selector, pieces, operand_of(selector, value, 1), depth + 1) &&
               gather_loads(selector, pieces, operand_of(selector, value, 0), depth + 1);
    Value shifted;
    uint64_t count;
    if (match_foldable(selector, value, OP_SHL, &shifted, &count))
        value = shifted;
    else
        count = 0;
    if (!is_foldable_as(selector, value, OP_ZEXT))
        return false;
    Value load = operand_of(selector, value, 0);
    return is_foldable_load(selector, load) && type_of(selector->function, load) != I1_TYPE &&
           add_piece(selector, pieces, (Piece){load, .size = size_of(selector, load), .bits = count});
}

bool select_combined_load(Selector *selector, Value inst)
{
    Pieces pieces;
    pieces.count = 0;
    if (!gather_loads(selector, &pieces, inst, 0))
        return false;
    const Piece *first = pieces.items, *last = first + pieces.count - 1;
    uint8_t size = size_of_run(first, last);
    bool is_reversed = first->bits != 0;
    if (!size || size > size_of(selector, inst) || !is_in_byte_order(first, last, is_reversed))
        return false;
    VReg result = result_of(selector, inst), loaded = is_reversed ? new_general(selector, size) : result;
    emit_load(selector, size, loaded, address_of_piece(selector, first));
    if (is_reversed)
        emit_byte_swap(selector, size, result, loaded);
    return true;
}

/* ---- Stores ---- */

static bool describe_store(const Selector *selector, Value store, Piece *piece)
{
    const Function *function = selector->function;
    Value value = operand(function, store, 0), shifted;
    TypeId type = type_of(function, value);
    if (!is_simple_access(inst_at(function, store)) || !((type >= I8_TYPE && type <= I64_TYPE) || type == PTR_TYPE))
        return false;
    *piece = (Piece){store, .size = size_of_type(type)};
    if (is_constant(value))
        return match_int(selector->module, value, &piece->bits) || is_zero(selector->module, value);
    if (opcode_of(function, value) != OP_TRUNC)
        return false;
    piece->whole = operand(function, value, 0);
    if (match_with_constant(function, piece->whole, OP_LSHR, &shifted, &piece->bits))
        piece->whole = shifted;
    return true;
}

/* The stores that could be put off until the current one. */
static void gather_stores(const Selector *selector, Pieces *pieces)
{
    const Function *function = selector->function;
    Value inst = selector->current;
    for (uint32_t i = 0; i < STORE_SEARCH_LIMIT && inst; i++, inst = previous_inst(function, inst)) {
        Piece piece;
        Opcode opcode = opcode_of(function, inst);
        if (opcode_has(opcode, TRAIT_PURE) || is_selected(selector, inst))
            continue;
        if (opcode != OP_STORE || !describe_store(selector, inst, &piece) || !add_piece(selector, pieces, piece))
            return;
    }
}

static bool emit_numbers(Selector *selector, const Piece *first, const Piece *last, uint8_t size)
{
    uint64_t bits = 0;
    for (const Piece *piece = first; piece <= last; piece++) {
        if (piece->whole || (size == 16 && piece->bits))
            return false;
        bits |= size == 16 ? 0 : piece->bits << 8 * (piece->offset - first->offset);
    }
    Address address = address_of_piece(selector, first);
    if (size < 16) {
        emit_to_memory(selector, X86_MOV, address,
                       int_constant(selector->module, integer_type(selector->module, 8u * size), bits));
        return true;
    }
    Value zero = zero_constant(selector->module, vector_type(selector->module, I64_TYPE, 2, false));
    emit_with_address(selector, X86_MOVUPS, size, FORM_STORE, address, OPERANDS(use_of(selector, zero)));
    return true;
}

static bool emit_whole(Selector *selector, const Piece *first, const Piece *last, uint8_t size)
{
    bool is_reversed = first->bits != 0;
    if (!first->whole || size > size_of(selector, first->whole) || !is_in_byte_order(first, last, is_reversed))
        return false;
    VReg source = use_value(selector, first->whole), stored = is_reversed ? new_general(selector, size) : source;
    if (is_reversed)
        emit_byte_swap(selector, size, stored, source);
    emit_with_address(selector, X86_MOV, size, FORM_STORE, address_of_piece(selector, first),
                      OPERANDS(use_operand(stored)));
    return true;
}

bool select_combined_store(Selector *selector, Value store)
{
    Pieces pieces;
    pieces.count = 0;
    gather_stores(selector, &pieces);
    if (pieces.count < 2)
        return false;
    const Piece *own = pieces.items, *end = own + pieces.count;
    while (own->access != store)
        own++;
    for (const Piece *first = pieces.items; first <= own; first++)
        for (const Piece *last = end - 1; last >= own && last > first; last--) {
            uint8_t size = size_of_run(first, last);
            if (!size || !(emit_numbers(selector, first, last, size) || emit_whole(selector, first, last, size)))
                continue;
            for (; first <= last; first++)
                mark_selected(selector, first->access);
            return true;
        }
    return false;
}
