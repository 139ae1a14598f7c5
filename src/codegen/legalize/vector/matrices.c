/* llvm.matrix.*. A matrix is a vector that holds one column after another. */
#include "codegen/legalize/vector/pieces.h"

enum { MOST_PRODUCTS = 1 << 21 };

static uint32_t dimension(Legalizer *legalizer, Value call, uint32_t index)
{
    return (uint32_t)immediate_input(legalizer, call, index);
}

/* A matrix whose lane in row r and column c is lane `first + r * row_step + c * column_step` of the source. */
typedef struct {
    uint32_t rows, columns;
    uint32_t first, row_step, column_step;
} View;

static Value view_of(Legalizer *legalizer, Value source, View view)
{
    uint32_t count = view.rows * view.columns, *mask = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = view.first + i % view.rows * view.row_step + i / view.rows * view.column_step;
    Value poison = poison_constant(legalizer->module, value_type(legalizer, source));
    return build_shuffle(&legalizer->builder, source, poison, (IdSpan){mask, count});
}

static Value transpose(Legalizer *legalizer, Value call)
{
    uint32_t rows = dimension(legalizer, call, 1), columns = dimension(legalizer, call, 2);
    return view_of(legalizer, input(legalizer, call, 0), (View){columns, rows, .row_step = rows, .column_step = 1});
}

/* `sum` may be NO_VALUE. */
static Value add_product(Legalizer *legalizer, Flags flags, Value sum, Value left, Value right)
{
    bool is_float = is_float_type(element_of(legalizer, left));
    if (sum && flags & FLAG_CONTRACT)
        return apply(legalizer, INTRINSIC_FMULADD, IDS(left, right, sum));
    Value product = binary(legalizer, is_float ? OP_FMUL : OP_MUL, left, right);
    return sum ? binary(legalizer, is_float ? OP_FADD : OP_ADD, sum, product) : product;
}

/* The sum of each column on the left times the same row on the right, which adds each lane's terms in order. */
static Value multiply(Legalizer *legalizer, Value call)
{
    uint32_t rows = dimension(legalizer, call, 2), terms = dimension(legalizer, call, 3);
    uint32_t columns = dimension(legalizer, call, 4);
    if ((uint64_t)rows * columns * terms > MOST_PRODUCTS)
        refuse(legalizer->compilation, call, "a matrix product of more than %d multiplications", MOST_PRODUCTS);
    Value sum = NO_VALUE;
    for (uint32_t k = 0; k < terms; k++) {
        Value left = view_of(legalizer, input(legalizer, call, 0), (View){rows, columns, k * rows, .row_step = 1});
        Value right = view_of(legalizer, input(legalizer, call, 1), (View){rows, columns, k, .column_step = terms});
        sum = add_product(legalizer, inst_at(legalizer->function, call)->flags, sum, left, right);
    }
    return sum;
}

/* In pieces that never cross from one column to the next, since what lies between columns must not be touched. */
static Value access(Legalizer *legalizer, Value call, bool is_store)
{
    Module *module = legalizer->module;
    Builder *builder = &legalizer->builder;
    Value matrix = is_store ? input(legalizer, call, 0) : call, column = input(legalizer, call, is_store);
    TypeId type = value_type(legalizer, matrix), element = element_of(legalizer, matrix);
    if (lane_width(legalizer, type) % 8 != 0)
        return NO_VALUE;
    uint32_t rows = dimension(legalizer, call, is_store + 3);
    uint32_t lanes = (uint32_t)min_unsigned(rows & -rows, lanes_per_part(legalizer, type));
    uint32_t count = length_of(legalizer, matrix) / lanes, *pieces = new_ids(legalizer, count);
    Value stride = resize(legalizer, input(legalizer, call, is_store + 1),
                          index_type(module, value_type(legalizer, column)), false);
    Inst shape = {.opcode = is_store ? OP_STORE : OP_LOAD,
                  .flags = immediate_input(legalizer, call, is_store + 2) ? FLAG_VOLATILE : 0,
                  .type = is_store ? VOID_TYPE : piece_type(legalizer, element, lanes)};
    uint64_t size = store_size(module, element);
    uint64_t given = call_attribute(legalizer->function, call, (AttributePlace)is_store, ATTR_ALIGN, size & -size);
    shape.alignment = alignment_at_offset(alignment_from_bytes(given), size);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = i * lanes % rows;
        if (i > 0 && row == 0)
            column = build_gep(builder, 0, element, IDS(column, stride));
        Value address = build_byte_offset(builder, 0, column, (int64_t)(row * size));
        pieces[i] = is_store
                        ? build(builder, shape, IDS(take_lanes(legalizer, matrix, i * lanes, lanes), address), NO_IDS)
                        : build(builder, shape, IDS(address), NO_IDS);
    }
    return is_store ? LOWERED : join_pieces(legalizer, type, (IdSpan){pieces, count});
}

Value lower_matrix_operation(Legalizer *legalizer, Value inst)
{
    switch (intrinsic_of(legalizer->function, inst)) {
    case INTRINSIC_MATRIX_TRANSPOSE: return transpose(legalizer, inst);
    case INTRINSIC_MATRIX_MULTIPLY: return multiply(legalizer, inst);
    default: return access(legalizer, inst, value_type(legalizer, inst) == VOID_TYPE);
    }
}
