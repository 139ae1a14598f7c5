/* Finds the object that a pointer points into, and remembers it. */
#include "analysis/alias/tables.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "analysis/target.h"

AliasTables *alias_tables(AliasAnalysis *analysis)
{
    if (!analysis->tables)
        analysis->tables = arena_zeroed(analysis->arena, 1, sizeof(AliasTables));
    return analysis->tables;
}

bool is_local_object(const Function *function, Value object)
{
    switch (opcode_of(function, object)) {
    case OP_ALLOCA: return true;
    case OP_ARGUMENT: return argument_has(function, object, ATTR_NOALIAS) || argument_has(function, object, ATTR_BYVAL);
    case OP_CALL:
    case OP_INVOKE: return call_has(function, object, RESULT_PLACE, ATTR_NOALIAS);
    default: return false;
    }
}

bool is_identified_object(const Function *function, Value object)
{
    const Global *global = as_global(function->module, object);
    return global ? global->kind == GLOBAL_VARIABLE || global->kind == GLOBAL_FUNCTION
                  : is_local_object(function, object);
}

bool object_size(const Function *function, Value object, uint64_t *size)
{
    Module *module = function->module;
    const Global *global = as_global(module, object);
    TypeId type = NO_TYPE;
    if (global && global->kind == GLOBAL_VARIABLE && !is_declaration(global) && !is_interposable(module, global))
        type = global->value_type;
    else if (is_argument(function, object) && argument_has(function, object, ATTR_BYVAL))
        type = (TypeId)attribute_value(
            module, attributes_at(module, function->global->attributes, (AttributePlace)argument_index(object)),
            ATTR_BYVAL, NO_TYPE);
    else if (opcode_of(function, object) == OP_ALLOCA)
        return alloca_size(function, object, size);
    else
        return is_call(function, object) && allocated_bytes(function, object, size);
    *size = allocation_size(module, type);
    return has_fixed_size(module, type);
}

static uint32_t constant_traits(const Function *function, Value object)
{
    const Constant *constant = constant_at(function->module, object);
    switch (constant->kind) {
    case CONSTANT_UNDEF:
    case CONSTANT_POISON: return OBJECT_IS_NOWHERE;
    case CONSTANT_ZERO: return null_is_valid(function, constant->type) ? OBJECT_IS_ARGUMENT : OBJECT_IS_NOWHERE;
    case CONSTANT_GLOBAL:
        return (is_identified_object(function, object) ? OBJECT_IS_IDENTIFIED : 0) |
               (constant->global->is_constant ? OBJECT_IS_CONSTANT : 0);
    case CONSTANT_EXPRESSION: return constant->opcode == OP_INTTOPTR ? OBJECT_COMES_FROM_OUTSIDE : 0;
    default: return 0;
    }
}

static uint32_t object_traits(const Function *function, Value object)
{
    if (is_constant(object))
        return constant_traits(function, object);
    uint32_t traits = is_local_object(function, object) ? OBJECT_IS_IDENTIFIED | OBJECT_IS_LOCAL : 0;
    switch (opcode_of(function, object)) {
    case OP_ARGUMENT:
        if (traits && argument_has(function, object, ATTR_NOALIAS) && argument_has(function, object, ATTR_READONLY))
            traits |= OBJECT_IS_CONSTANT;
        return traits | OBJECT_IS_ARGUMENT;
    case OP_CALL:
    case OP_INVOKE: return pointer_passed_through(function, object) ? 0 : traits | OBJECT_COMES_FROM_OUTSIDE;
    case OP_LOAD:
    case OP_INTTOPTR:
    case OP_EXTRACTVALUE:
    case OP_EXTRACTELEMENT: return OBJECT_COMES_FROM_OUTSIDE;
    case OP_PHI:
    case OP_SELECT: return OBJECT_IS_MERGE;
    default: return traits;
    }
}

/* The pointer's place in `origins`. What is there may be blank or stale. */
static uint32_t index_of(AliasAnalysis *analysis, Value pointer)
{
    if (!analysis->origins.count) {
        vec_reserve(analysis->arena, &analysis->origins, analysis->function->inst_count / 3);
        vec_cover(analysis->arena, &analysis->origins, 1);
    }
    if (!is_constant(pointer) && pointer >= analysis->origin_indices.count)
        vec_cover(analysis->arena, &analysis->origin_indices, analysis->function->value_count);
    uint32_t *index = is_constant(pointer)
                          ? map_slot(analysis->arena, &alias_tables(analysis)->constant_indices, pointer)
                          : &analysis->origin_indices.items[pointer];
    if (!*index) {
        *index = analysis->origins.count;
        vec_push(analysis->arena, &analysis->origins, (PointerOrigin){0});
    }
    return *index;
}

const PointerOrigin *find_origin(AliasAnalysis *analysis, Value pointer)
{
    const Function *function = analysis->function;
    uint32_t index = index_of(analysis, pointer);
    if (!is_origin_stale(function, &analysis->origins.items[index]))
        return &analysis->origins.items[index];
    PointerOffset split = strip_constant_offsets(function, pointer);
    uint32_t base_index = split.base == pointer ? index : index_of(analysis, split.base);
    PointerOrigin *base = &analysis->origins.items[base_index], *origin = &analysis->origins.items[index];
    if (is_origin_stale(function, base)) {
        Value object = underlying_object(function, split.base);
        *base = (PointerOrigin){split.base, object, 0, base_index, object_traits(function, object)};
    }
    *origin = *base;
    origin->offset = (int64_t)((uint64_t)origin->offset + (uint64_t)split.offset);
    return origin;
}

bool may_be_in_cycle(AliasAnalysis *analysis, Value value)
{
    BlockId block = block_of(analysis->function, value);
    if (!block || block == analysis->function->entry)
        return false;
    if (!can_use_analyses(analysis))
        return true;
    const LoopForest *loops = get_loops(analysis->analyses);
    return loops->has_irreducible_cycle || loop_of(loops, block) != NO_LOOP;
}

bool is_constant_memory(AliasAnalysis *analysis, MemoryLocation location)
{
    const Module *module = analysis->function->module;
    uint32_t space = module->target ? module->target->constant_address_space : 0;
    if (space &&
        type_at(module, scalar_type(module, type_of(analysis->function, location.pointer)))->address_space == space)
        return true;
    return (origin_of(analysis, location.pointer).traits & OBJECT_IS_CONSTANT) ||
           (location.tags && is_tagged_constant(analysis->function->module, location.tags));
}

bool is_invisible_on_unwind(AliasAnalysis *analysis, Value object)
{
    const Function *function = analysis->function;
    if (is_argument(function, object))
        return argument_has(function, object, ATTR_BYVAL) || argument_has(function, object, ATTR_DEAD_ON_UNWIND);
    return opcode_of(function, object) == OP_ALLOCA || !is_captured(analysis, object);
}
