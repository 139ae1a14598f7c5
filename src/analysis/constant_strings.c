/* An array of i8 is read in place. Any other initializer is read a byte at a time, and so less far. */
#include "analysis/constant_strings.h"
#include "analysis/pointers.h"
#include "ir/fold.h"

enum { LONGEST_STRING = 1 << 14, MOST_GATHERED_BYTES = 256, MOST_CHOICES = 8 };

static Text gather_bytes(Module *module, Arena *arena, Value initializer, uint64_t offset, uint64_t count)
{
    char *bytes = arena_alloc(arena, count);
    uint64_t length = 0, byte;
    for (; length < count; length++) {
        Value found = fold_load_from_initializer(module, arena, initializer, (int64_t)(offset + length), I8_TYPE);
        if (!match_int(module, found, &byte))
            break;
        bytes[length] = (char)byte;
    }
    return (Text){bytes, length};
}

ConstantBytes constant_bytes(const Function *function, Arena *arena, Value pointer)
{
    Module *module = function->module;
    ConstantBytes found = {TEXT(""), false};
    PointerOffset place = strip_constant_offsets(function, pointer);
    const Global *variable = as_global(module, place.base);
    if (!variable || variable->kind != GLOBAL_VARIABLE || !variable->is_constant ||
        !has_definitive_initializer(module, variable) || !has_fixed_size(module, variable->value_type))
        return found;
    uint64_t size = allocation_size(module, variable->value_type), offset = (uint64_t)place.offset;
    if (offset > size)
        return found;
    const Constant *initializer = constant_at(module, variable->initializer);
    if (initializer->kind == CONSTANT_DATA && type_at(module, initializer->type)->element == I8_TYPE &&
        constant_data(initializer).length == size)
        found.bytes = (Text){constant_data(initializer).bytes + offset,
                             min_unsigned(size - offset, work_limit(module, LONGEST_STRING))};
    else
        found.bytes = gather_bytes(module, arena, variable->initializer, offset,
                                   min_unsigned(size - offset, work_limit(module, MOST_GATHERED_BYTES)));
    found.reaches_end = found.bytes.length == size - offset;
    return found;
}

static bool find_terminator(Text bytes, uint32_t unit, uint64_t *length)
{
    static const char zeros[sizeof(uint32_t)];
    assert(unit <= sizeof zeros);
    for (*length = 0; (*length + 1) * unit <= bytes.length; ++*length)
        if (memcmp(bytes.bytes + *length * unit, zeros, unit) == 0)
            return true;
    return false;
}

bool constant_string(const Function *function, Arena *arena, Value pointer, Text *string)
{
    uint64_t length;
    *string = constant_bytes(function, arena, pointer).bytes;
    bool is_terminated = find_terminator(*string, 1, &length);
    string->length = length;
    return is_terminated;
}

bool constant_string_length(const Function *function, Arena *arena, Value pointer, uint32_t unit, uint64_t *length)
{
    Opcode opcode = opcode_of(function, pointer);
    IdSpan choices = opcode == OP_PHI      ? operands_of(function, pointer)
                     : opcode == OP_SELECT ? (IdSpan){operands_of(function, pointer).items + 1, 2}
                                           : (IdSpan){&pointer, 1};
    if (choices.count > MOST_CHOICES)
        return false;
    for (uint32_t i = 0; i < choices.count; i++) {
        uint64_t own;
        if (!find_terminator(constant_bytes(function, arena, choices.items[i]).bytes, unit, &own) ||
            (i > 0 && own != *length))
            return false;
        *length = own;
    }
    return choices.count > 0;
}
