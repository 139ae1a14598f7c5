/* Building types, constants and globals. */
#include "api/edit/edit.h"

/* ---- Types ---- */

static uint32_t make_integer_type(Edit *edit)
{
    if (edit->first == 0 || edit->first > MAX_INTEGER_WIDTH)
        fail(FAILURE_USAGE, "an integer has from 1 to %d bits", MAX_INTEGER_WIDTH);
    return integer_type(edit->module, edit->first);
}

hone_type hone_integer_type(hone_module *module, uint32_t bits)
{
    return run_query((Edit){module, .first = bits}, make_integer_type);
}

static uint32_t make_vector_type(Edit *edit)
{
    TypeKind kind = type_kind(edit->module, checked_sized_type(edit, edit->first));
    if (kind < TYPE_HALF || kind > TYPE_POINTER || edit->second == 0)
        fail(FAILURE_USAGE, "a vector holds one or more numbers or pointers");
    return vector_type(edit->module, edit->first, edit->second, false);
}

hone_type hone_vector_type(hone_module *module, hone_type element, uint32_t length)
{
    return run_query((Edit){module, .first = element, .second = length}, make_vector_type);
}

static uint32_t make_array_type(Edit *edit)
{
    return array_type(edit->module, checked_sized_type(edit, edit->first), edit->number);
}

hone_type hone_array_type(hone_module *module, hone_type element, uint64_t length)
{
    return run_query((Edit){module, .first = element, .number = length}, make_array_type);
}

static IdSpan checked_members(const Edit *edit)
{
    for_each (member, &edit->list)
        checked_sized_type(edit, *member);
    return edit->list;
}

static uint32_t make_struct_type(Edit *edit)
{
    return struct_type(edit->module, checked_members(edit), false);
}

hone_type hone_struct_type(hone_module *module, const hone_type *members, uint32_t count)
{
    return run_query((Edit){module, .list = {members, count}}, make_struct_type);
}

static uint32_t make_function_type(Edit *edit)
{
    TypeId result = edit->first == VOID_TYPE ? VOID_TYPE : checked_sized_type(edit, edit->first);
    return function_type(edit->module, result, checked_members(edit), edit->second);
}

hone_type hone_function_type(hone_module *module, hone_type result, const hone_type *parameters, uint32_t count,
                             bool is_variadic)
{
    return run_query((Edit){module, .first = result, .second = is_variadic, .list = {parameters, count}},
                     make_function_type);
}

/* ---- Constants ---- */

static uint32_t make_integer(Edit *edit)
{
    if (!integer_width(edit->module, checked_sized_type(edit, edit->first)))
        fail(FAILURE_USAGE, "hone_integer takes an integer type");
    return signed_constant(edit->module, edit->first, (int64_t)edit->number);
}

hone_value hone_integer(hone_module *module, hone_type type, int64_t number)
{
    return run_query((Edit){module, .first = type, .number = (uint64_t)number}, make_integer);
}

static uint32_t make_real(Edit *edit)
{
    if (edit->first != FLOAT_TYPE && edit->first != DOUBLE_TYPE)
        fail(FAILURE_USAGE, "hone_real takes HONE_FLOAT or HONE_DOUBLE");
    return number_constant(edit->module, edit->first, &edit->number);
}

hone_value hone_real(hone_module *module, hone_type type, double number)
{
    Edit edit = {module, .first = type};
    if (type == HONE_FLOAT)
        memcpy(&edit.number, &(float){(float)number}, sizeof(float));
    else
        memcpy(&edit.number, &number, sizeof number);
    return run_query(edit, make_real);
}

static uint32_t make_zero(Edit *edit)
{
    return zero_constant(edit->module, checked_sized_type(edit, edit->first));
}

hone_value hone_zero(hone_module *module, hone_type type)
{
    return run_query((Edit){module, .first = type}, make_zero);
}

static uint32_t make_aggregate(Edit *edit)
{
    Module *module = edit->module;
    TypeId type = checked_sized_type(edit, edit->first);
    bool fits = (is_aggregate_type(module, type) || is_vector_type(module, type)) &&
                element_count(module, type) == edit->list.count;
    for (uint32_t i = 0; fits && i < edit->list.count; i++)
        fits = constant_at(module, checked_constant(edit, edit->list.items[i]))->type == element_type(module, type, i);
    if (!fits)
        fail(FAILURE_USAGE, "the constants are not the members of that type");
    return aggregate_constant(module, type, edit->list);
}

hone_value hone_aggregate(hone_module *module, hone_type type, const hone_value *constants, uint32_t count)
{
    return run_query((Edit){module, .first = type, .list = {constants, count}}, make_aggregate);
}

/* ---- Globals ---- */

static Global *add_global(Module *module, StringId name, TypeId type)
{
    Global *global =
        new_global(module, type_kind(module, type) == TYPE_FUNCTION ? GLOBAL_FUNCTION : GLOBAL_VARIABLE, name, type, 0);
    append_global(module, global);
    return global;
}

static uint32_t make_bytes(Edit *edit)
{
    TypeId type = array_type(edit->module, I8_TYPE, edit->number);
    Global *global = add_global(edit->module, NO_STRING, type);
    global->initializer = data_constant(edit->module, type, (Text){edit->text, edit->number});
    global->is_constant = true;
    global->unnamed_address = ADDRESS_UNNAMED;
    set_linkage(global, LINKAGE_PRIVATE);
    return global->value;
}

hone_value hone_bytes(hone_module *module, const void *bytes, size_t size)
{
    return run_edit((Edit){module, .text = size ? bytes : "", .number = size}, make_bytes);
}

static uint32_t declare(Edit *edit)
{
    Module *module = edit->module;
    Text name = text_from(edit->text);
    TypeId type = checked_type(edit, edit->first);
    Global *global = find_global(module, name);
    if (global && global->value_type != type)
        fail(FAILURE_USAGE, "@%s is declared with another type", edit->text);
    if (global)
        return global->value;
    global = add_global(module, intern_string(module, name),
                        type_kind(module, type) == TYPE_FUNCTION ? type : checked_sized_type(edit, type));
    if (is_known_intrinsic(global->intrinsic) && intrinsic_has_type(module, global->intrinsic, type))
        global->attributes = intrinsic_attributes(module, global->intrinsic, type);
    return global->value;
}

hone_value hone_declare(hone_module *module, const char *name, hone_type type)
{
    return run_edit((Edit){module, .text = name, .first = type}, declare);
}

static uint32_t define_variable(Edit *edit)
{
    return checked_global(edit, edit->first, GLOBAL_VARIABLE)->initializer = checked_constant(edit, edit->second);
}

void hone_define_variable(hone_module *module, hone_value variable, hone_value constant)
{
    run_edit((Edit){module, .first = variable, .second = constant}, define_variable);
}

static uint32_t define_function(Edit *edit)
{
    Global *global = checked_global(edit, edit->first, GLOBAL_FUNCTION);
    if (global->body)
        fail(FAILURE_USAGE, "@" TEXT_FORMAT " is defined already", TEXT_ARGUMENT(global_name(edit->module, global)));
    uint32_t number = number_handle(edit, global);
    handle_numbered(edit->owner, number)->block = add_block(create_body(edit->module, global), NO_BLOCK, NO_STRING);
    return number;
}

hone_function *hone_define_function(hone_module *module, hone_value function)
{
    return handle_numbered(module, run_edit((Edit){module, .first = function}, define_function));
}

static uint32_t make_internal(Edit *edit)
{
    Global *global = as_global(edit->module, checked_constant(edit, edit->first));
    if (!global)
        fail(FAILURE_USAGE, "%u is not a global", edit->first);
    set_linkage(global, LINKAGE_INTERNAL);
    return 0;
}

void hone_make_internal(hone_module *module, hone_value global)
{
    run_edit((Edit){module, .first = global}, make_internal);
}

static uint32_t add_named_attribute(Edit *edit)
{
    Global *global = checked_global(edit, edit->first, GLOBAL_FUNCTION);
    AttributePlace place = (AttributePlace)edit->second;
    if (place < FUNCTION_PLACE || place >= (int64_t)type_members(edit->module, global->value_type).count)
        fail(FAILURE_USAGE, "the function has no parameter %d", place);
    for (AttributeKind kind = 0; kind < ATTR_STRING; kind++) {
        const AttributeInfo *info = &attribute_info[kind];
        if (info->keyword && info->payload == PAYLOAD_NONE && strcmp(info->keyword, edit->text) == 0)
            return global->attributes = list_with(edit->module, global->attributes, place, kind, 0);
    }
    fail(FAILURE_USAGE, "'%s' is not an attribute that has no operand", edit->text);
}

void hone_add_attribute(hone_module *module, hone_value function, int place, const char *keyword)
{
    run_edit((Edit){module, .text = keyword, .first = function, .second = (uint32_t)place}, add_named_attribute);
}
