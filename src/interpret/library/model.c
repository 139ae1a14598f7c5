/* Finding the model of a library function, and what models share. */
#include "interpret/library/model.h"

static bool fits_letter(Module *module, TypeId type, char letter)
{
    switch (letter) {
    case 'v': return type == VOID_TYPE;
    case 'p': return type == PTR_TYPE;
    case 'f': return is_float_type(type);
    case 'i':
        return is_integer_type(module, type) && integer_width(module, type) >= 16 && integer_width(module, type) <= 64;
    default: return false;
    }
}

static bool fits_prototype(Module *module, TypeId function, const char *prototype)
{
    const Type *type = type_at(module, function);
    const char *letter = prototype + 2;
    for (uint32_t i = 0; i < type->member_count; i++)
        if (!fits_letter(module, type->members[i], *letter++))
            return false;
    return *letter == (type->is_vararg ? '.' : '\0') && fits_letter(module, type->result, prototype[0]);
}

/* A function of reals goes by its name for double, and serves for float and long double too. */
static bool has_name(const Model *model, Text name)
{
    bool has_suffix = model->prototype[0] == 'f' && name.length &&
                      (name.bytes[name.length - 1] == 'f' || name.bytes[name.length - 1] == 'l');
    return text_is(name, model->name) || (has_suffix && text_is((Text){name.bytes, name.length - 1}, model->name));
}

static const Model *find_in(Module *module, const Global *function, const Model *const *tables)
{
    for (; tables && *tables; tables++)
        for (const Model *model = *tables; model->name; model++)
            if (has_name(model, global_name(module, function)) &&
                fits_prototype(module, function->value_type, model->prototype))
                return model;
    return NULL;
}

static const Model *find_model(Module *module, const Global *function, const Model *const *more_tables)
{
    static const Model NO_MODEL = {0};
    static const Model *const TABLES[] = {heap_models, string_models, math_models, output_models, NULL};
    const Model *model = find_in(module, function, TABLES);
    if (!model)
        model = find_in(module, function, more_tables);
    return model ? model : &NO_MODEL;
}

bool call_model(Machine *machine, const Call *call, const Model *const *more_tables)
{
    if (!call->callee || call->callee->kind != GLOBAL_FUNCTION || has_local_linkage(call->callee))
        return false;
    Object *function = object_of(machine, &call->target);
    if (!function->model)
        function->model = find_model(machine->module, call->callee, more_tables);
    const Model *model = function->model;
    if (!model->name)
        return false;
    /* Old C may call a function at another type than its own. */
    for (uint32_t i = 0; model->prototype[i + 2] && model->prototype[i + 2] != '.'; i++)
        if (i == call->argument_count ||
            !fits_letter(machine->module, call->arguments[i].type, model->prototype[i + 2]))
            return false;
    if (!fits_letter(machine->module, call->result.type, model->prototype[0]))
        return false;
    model->run(machine, call, model->variant);
    return true;
}

uint64_t unsigned_argument(Machine *machine, const Call *call, uint32_t index)
{
    return defined_word(machine, call->arguments[index], "an argument of a library function");
}

int64_t signed_argument(Machine *machine, const Call *call, uint32_t index)
{
    return sign_extend(unsigned_argument(machine, call, index),
                       integer_width(machine->module, call->arguments[index].type));
}

Cell pointer_argument(Machine *machine, const Call *call, uint32_t index)
{
    unsigned_argument(machine, call, index);
    return *call->arguments[index].cells;
}

uint8_t load_byte(Machine *machine, Cell pointer, uint64_t offset)
{
    Cell address = pointer_plus(pointer, offset), byte;
    load_datum(machine, &address, 0, (Datum){I8_TYPE, &byte});
    return (uint8_t)defined_word(machine, (Datum){I8_TYPE, &byte}, "a byte that a library function reads");
}

Text load_string(Machine *machine, Cell pointer, uint64_t limit)
{
    Buffer text = {.arena = &machine->scratch};
    for (uint8_t byte; text.length < limit && (byte = load_byte(machine, pointer, text.length));)
        put_char(&text, (char)byte);
    put_char(&text, '\0');
    return (Text){text.bytes, text.length - 1};
}

void store_text(Machine *machine, Cell pointer, Text text)
{
    if (!text.length)
        return;
    Bytes bytes = access_bytes(machine, &pointer, text.length, 0, ACCESS_WRITE);
    fill_bytes(bytes, text.length, (Cell){0});
    copy_bytes(bytes.values, text.bytes, text.length);
}
