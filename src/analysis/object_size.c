/* Follows the pointer back through constant offsets, selects and phis to objects whose size is constant. */
#include "analysis/object_size.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "support/wide.h"

enum { MOST_STEPS = 32 };
enum { SIZE_POINTER, SIZE_WANTS_MINIMUM, SIZE_NULL_IS_UNKNOWN };

typedef struct {
    const Function *function;
    bool wants_minimum, null_is_unknown;
    uint32_t steps;
} SizeSearch;

static bool size_of_object(const SizeSearch *search, Value object, uint64_t *size)
{
    const Function *function = search->function;
    Module *module = function->module;
    const Global *variable = as_global(module, object);
    TypeId type = NO_TYPE;
    *size = 0;
    if (opcode_of(function, object) == OP_ALLOCA)
        return alloca_size(function, object, size);
    if (is_zero(module, object))
        return !search->null_is_unknown && type_of(function, object) == PTR_TYPE && !null_is_valid(function, PTR_TYPE);
    if (variable && variable->kind == GLOBAL_VARIABLE && variable->linkage != LINKAGE_EXTERN_WEAK &&
        (search->wants_minimum || (variable->initializer && !is_interposable(module, variable))))
        type = variable->value_type;
    else if (is_argument(function, object))
        type = (TypeId)attribute_value(
            module, attributes_at(module, function->global->attributes, (AttributePlace)argument_index(object)),
            ATTR_BYVAL, NO_TYPE);
    if (!type || !has_fixed_size(module, type))
        return is_undef_or_poison(module, object) || allocated_bytes(function, object, size);
    *size = allocation_size(module, type);
    return true;
}

/* The bytes from `offset` past the pointer on. */
static bool remaining_bytes(SizeSearch *search, Value pointer, Int128 offset, uint64_t *size)
{
    const Function *function = search->function;
    if (search->steps == 0)
        return false;
    search->steps--;
    PointerOffset stripped = strip_constant_offsets(function, pointer);
    Opcode opcode = opcode_of(function, stripped.base);
    offset += stripped.offset;
    if (opcode != OP_SELECT && opcode != OP_PHI) {
        if (!size_of_object(search, stripped.base, size))
            return false;
        *size = offset < 0 || offset > *size ? 0 : *size - (uint64_t)offset;
        return true;
    }
    IdSpan choices = operands_of(function, stripped.base);
    *size = search->wants_minimum ? UINT64_MAX : 0;
    for (uint32_t i = opcode == OP_SELECT; i < choices.count; i++) {
        uint64_t choice;
        if (!remaining_bytes(search, choices.items[i], offset, &choice))
            return false;
        *size = (search->wants_minimum ? min_unsigned : max_unsigned)(*size, choice);
    }
    return true;
}

Value known_object_size(const Function *function, Value call)
{
    Module *module = function->module;
    SizeSearch search = {function, operand(function, call, SIZE_WANTS_MINIMUM) == TRUE_VALUE,
                         operand(function, call, SIZE_NULL_IS_UNKNOWN) == TRUE_VALUE, work_limit(module, MOST_STEPS)};
    TypeId type = type_of(function, call);
    uint64_t size;
    if (!remaining_bytes(&search, operand(function, call, SIZE_POINTER), 0, &size) ||
        size > low_bits(integer_width(module, type)))
        return NO_VALUE;
    return int_constant(module, type, size);
}

Value unknown_object_size(const Function *function, Value call)
{
    return signed_constant(function->module, type_of(function, call),
                           operand(function, call, SIZE_WANTS_MINIMUM) == TRUE_VALUE ? 0 : -1);
}
