/* Constants keep their range beside them, so that two that differ join to a range without a lookup. */
#include "opt/scalar/lattice.h"

Cell constant_cell(const Function *function, Value constant)
{
    const Constant *described = constant_at(function->module, constant);
    if (described->kind == CONSTANT_UNDEF || described->kind == CONSTANT_POISON)
        return (Cell){.kind = CELL_UNDEFINED, .may_be_undef = described->kind == CONSTANT_UNDEF};
    Cell cell = {.kind = CELL_CONSTANT, .constant = constant};
    uint32_t width = ranged_width(function->module, described->type);
    if (width)
        cell.range =
            described->kind == CONSTANT_INT ? range_single(width, described->bits) : inherent_range(function, constant);
    return cell;
}

Cell range_cell(Module *module, TypeId type, Range range, bool may_be_undef)
{
    if (range_is_full(range))
        return ANYTHING;
    if (range.is_empty)
        return (Cell){.kind = CELL_UNDEFINED, .may_be_undef = may_be_undef};
    Value constant = constant_in_range(module, type, range);
    return (Cell){.range = range,
                  .constant = constant,
                  .kind = constant ? CELL_CONSTANT : CELL_RANGE,
                  .may_be_undef = may_be_undef};
}

Range cell_range(const Cell *cell, uint32_t width)
{
    if (cell->kind == CELL_ANYTHING || (cell->kind == CELL_UNDEFINED && cell->may_be_undef))
        return range_full(width);
    return cell->kind <= CELL_UNDEFINED ? range_empty(width) : cell->range;
}

Value cell_constant(Module *module, const Cell *cell, TypeId type)
{
    if (cell->kind > CELL_UNDEFINED)
        return cell->kind == CELL_CONSTANT ? cell->constant : NO_VALUE;
    return cell->may_be_undef ? undef_constant(module, type) : poison_constant(module, type);
}

bool join_cell(Cell *cell, Cell other, uint32_t most_widenings)
{
    if (cell->kind == CELL_ANYTHING || other.kind == CELL_UNREACHED)
        return false;
    bool gains_undef = other.may_be_undef && !cell->may_be_undef;
    cell->may_be_undef |= other.may_be_undef;
    if (cell->kind <= CELL_UNDEFINED && other.kind > cell->kind) {
        other.may_be_undef = cell->may_be_undef;
        other.widenings = 0;
        *cell = other;
        return true;
    }
    if (other.kind == CELL_UNDEFINED ||
        (cell->kind == CELL_CONSTANT && other.kind == CELL_CONSTANT && cell->constant == other.constant))
        return gains_undef;
    if (other.kind == CELL_ANYTHING || cell->range.width == 0) {
        *cell = ANYTHING;
        return true;
    }
    if (cell->kind == CELL_RANGE && range_includes(cell->range, other.range))
        return gains_undef;
    cell->kind = CELL_RANGE;
    cell->range = range_union(cell->range, other.range);
    if (range_is_full(cell->range) || cell->widenings++ >= most_widenings)
        *cell = ANYTHING;
    return true;
}
