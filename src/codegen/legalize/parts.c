/* How types and constants are cut into legal parts. */
#include "codegen/legalize/steps.h"

/* A value in more parts than this cannot pass through registers in reasonable time. */
enum { MOST_PARTS = 1 << 18 };

typedef Vec(Part) PartVec;

typedef struct PartCache {
    Parts of_fixed_types[PTR_TYPE + 1];
    Map indices; /* From any other type to its place in `lists`, plus one. */
    Vec(Parts) lists;
} PartCache;

TypeId narrowest_integer(const Module *module, TypeSet set, uint32_t width)
{
    for (TypeId type = I8_TYPE; type <= I128_TYPE; type++)
        if (has_type(set, type) && type_at(module, type)->width >= width)
            return type;
    return NO_TYPE;
}

static void add_parts(Compilation *compilation, PartVec *parts, Part first, uint64_t count)
{
    if (count > MOST_PARTS - parts->count)
        refuse(compilation, NO_VALUE, "a value that fills more than %d registers", MOST_PARTS);
    vec_reserve(compilation->arena, parts, parts->count + count);
    for (uint32_t i = 0; i < count; i++, first.piece++)
        parts->items[parts->count++] = first;
}

static void list_integer_parts(Compilation *compilation, PartVec *parts, TypeId type)
{
    const Legality *legality = compilation->backend->legality;
    const Module *module = compilation->module;
    uint32_t width = type_at(module, type)->width, word = type_at(module, legality->word)->width;
    TypeId part = has_type(legality->held, type) ? type : narrowest_integer(module, legality->held, width);
    add_parts(compilation, parts, (Part){.type = part ? part : legality->word, .original = type},
              (width + word - 1) / word);
}

static void list_vector_parts(Compilation *compilation, PartVec *parts, TypeId type)
{
    const Legality *legality = compilation->backend->legality;
    const Module *module = compilation->module;
    if (type_at(module, type)->is_scalable)
        refuse(compilation, NO_VALUE, "scalable vectors");
    uint64_t length = element_count(module, type);
    TypeId part = legality->vector_part ? legality->vector_part(compilation, type) : NO_TYPE;
    if (part) {
        uint64_t lanes = lanes_of_type(module, part);
        add_parts(compilation, parts, (Part){.type = part, .original = type}, (length + lanes - 1) / lanes);
        return;
    }
    Parts each = parts_of_type(compilation, scalar_type(module, type));
    add_parts(compilation, parts, (Part){.type = each.items[0].type, .original = type}, length * each.count);
}

static void list_aggregate_parts(Compilation *compilation, PartVec *parts, TypeId type)
{
    Module *module = compilation->module;
    for (uint64_t i = 0; i < element_count(module, type); i++) {
        Parts members = parts_of_type(compilation, element_type(module, type, i));
        if (members.count == 0 && type_kind(module, type) == TYPE_ARRAY)
            return;
        for_each (member, &members) {
            add_parts(compilation, parts, *member, 1);
            vec_last(parts).offset += element_offset(module, type, i);
        }
    }
}

static Parts list_parts(Compilation *compilation, TypeId type)
{
    static const char *const names[] = {"x86_amx", "half",     "bfloat", "float",
                                        "double",  "x86_fp80", "fp128",  "ppc_fp128"};
    PartVec parts = {0};
    switch (type_kind(compilation->module, type)) {
    case TYPE_INTEGER: list_integer_parts(compilation, &parts, type); break;
    case TYPE_VECTOR: list_vector_parts(compilation, &parts, type); break;
    case TYPE_ARRAY:
    case TYPE_STRUCT: list_aggregate_parts(compilation, &parts, type); break;
    case TYPE_TARGET: refuse(compilation, NO_VALUE, "target extension types");
    case TYPE_X86_AMX ... TYPE_PPC_FP128:
        if (!has_type(compilation->backend->legality->held, type))
            refuse(compilation, NO_VALUE, "the type %s", names[type - X86_AMX_TYPE]);
        __attribute__((fallthrough));
    case TYPE_POINTER: add_parts(compilation, &parts, (Part){.type = type, .original = type}, 1); break;
    default: break;
    }
    return (Parts){parts.items, parts.count};
}

static __attribute__((noinline)) Parts find_parts(Compilation *compilation, TypeId type)
{
    if (!compilation->part_cache)
        compilation->part_cache = arena_zeroed(compilation->arena, 1, sizeof(PartCache));
    PartCache *cache = compilation->part_cache;
    if (type <= PTR_TYPE)
        return cache->of_fixed_types[type] = list_parts(compilation, type);
    uint32_t index = map_get(&cache->indices, type);
    if (!index) {
        vec_push(compilation->arena, &cache->lists, list_parts(compilation, type));
        map_put(compilation->arena, &cache->indices, type, index = cache->lists.count);
    }
    return cache->lists.items[index - 1];
}

Parts parts_of_type(Compilation *compilation, TypeId type)
{
    const PartCache *cache = compilation->part_cache;
    if (LIKELY(cache && type <= PTR_TYPE && (cache->of_fixed_types[type].count || type == VOID_TYPE)))
        return cache->of_fixed_types[type];
    return find_parts(compilation, type);
}

/* The first part that starts at or after `offset`. Only members with no parts have no bytes, so offsets tell members
 * apart. */
static uint32_t first_part_at(Parts parts, uint64_t offset)
{
    uint32_t low = 0, high = parts.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (parts.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t first_part_of_member(Compilation *compilation, TypeId aggregate, IdSpan indices)
{
    Module *module = compilation->module;
    uint64_t offset = 0;
    TypeId type = aggregate;
    for_each (index, &indices) {
        offset += element_offset(module, type, constant_at(module, *index)->bits);
        type = element_type(module, type, constant_at(module, *index)->bits);
    }
    return first_part_at(parts_of_type(compilation, aggregate), offset);
}

/* ---- Constants ---- */

static Value part_of_integer(Module *module, Value integer, Part part)
{
    const Constant *constant = constant_at(module, integer);
    uint64_t position = (uint64_t)part.piece * type_at(module, part.type)->width;
    return int_constant(module, part.type, constant_words(constant)[position / 64] >> position % 64);
}

static Value lane_as(Module *module, Value lane, TypeId type)
{
    if (lane && constant_at(module, lane)->type == type)
        return lane;
    if (!lane || is_undef_or_poison(module, lane))
        return undef_constant(module, type);
    return lane == TRUE_VALUE ? signed_constant(module, type, -1)
                              : int_constant(module, type, constant_at(module, lane)->bits);
}

static Value part_of_vector(Compilation *compilation, Value vector, Part part, uint32_t part_count)
{
    Module *module = compilation->module;
    if (!is_vector_type(module, part.type)) {
        uint32_t each = part_count / (uint32_t)element_count(module, part.original);
        Value lane = constant_element(module, vector, part.piece / each);
        return each == 1 ? lane_as(module, lane, part.type) : constant_part(compilation, lane, part.piece % each);
    }
    TypeId element = scalar_type(module, part.type);
    if (is_constant_kind(module, vector, CONSTANT_SPLAT))
        return splat_constant(module, part.type, lane_as(module, splat_element(module, vector), element));
    uint32_t count = (uint32_t)element_count(module, part.type);
    Value lanes[count];
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = lane_as(module, constant_element(module, vector, (uint64_t)part.piece * count + i), element);
    return aggregate_constant(module, part.type, (IdSpan){lanes, count});
}

static Value part_of_aggregate(Compilation *compilation, Value aggregate, Parts parts, uint32_t index)
{
    Module *module = compilation->module;
    TypeId type = constant_at(module, aggregate)->type;
    uint64_t offset = parts.items[index].offset;
    uint64_t member = type_kind(module, type) == TYPE_STRUCT
                          ? member_at_offset(module, type, offset)
                          : offset / allocation_size(module, element_type(module, type, 0));
    uint32_t first = first_part_at(parts, element_offset(module, type, member));
    return constant_part(compilation, constant_element(module, aggregate, member), index - first);
}

Value constant_part(Compilation *compilation, Value constant, uint32_t index)
{
    Module *module = compilation->module;
    TypeId type = constant_at(module, constant)->type;
    Parts parts = parts_of_type(compilation, type);
    Part part = parts.items[index];
    if (part.type == type)
        return constant;
    if (is_undef_or_poison(module, constant))
        return undef_constant(module, part.type);
    if (is_integer_type(module, type))
        return part_of_integer(module, constant, part);
    if (is_vector_type(module, type))
        return part_of_vector(compilation, constant, part, parts.count);
    return part_of_aggregate(compilation, constant, parts, index);
}

/* ---- Values ---- */

bool is_legal_type(Legalizer *legalizer, TypeId type)
{
    if (type == PTR_TYPE || has_type(legalizer->legality->held, type))
        return true;
    if (is_aggregate_type(legalizer->module, type))
        return false;
    Parts parts = parts_of_type(legalizer->compilation, type);
    return parts.count == 1 && parts.items[0].type == type;
}

Value get_part(Legalizer *legalizer, Value value, uint32_t index)
{
    if (is_constant(value))
        return constant_part(legalizer->compilation, value, index);
    if (opcode_of(legalizer->function, value) == OP_JOIN)
        return input(legalizer, value, index);
    TypeId whole = value_type(legalizer, value), type = parts_of_type(legalizer->compilation, whole).items[index].type;
    if (type == whole)
        return value;
    return build(&legalizer->builder, (Inst){.opcode = OP_PART, .type = type},
                 IDS(value, int_constant(legalizer->module, I32_TYPE, index)), NO_IDS);
}

IdSpan get_parts(Legalizer *legalizer, Value value)
{
    uint32_t count = parts_of_type(legalizer->compilation, value_type(legalizer, value)).count;
    Value *parts = arena_array(legalizer->scratch, count, sizeof *parts);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = get_part(legalizer, value, i);
    return (IdSpan){parts, count};
}

Value join_parts(Legalizer *legalizer, TypeId type, IdSpan parts)
{
    assert(parts.count == parts_of_type(legalizer->compilation, type).count);
    if (parts.count == 1 && value_type(legalizer, parts.items[0]) == type)
        return parts.items[0];
    return build(&legalizer->builder, (Inst){.opcode = OP_JOIN, .type = type}, parts, NO_IDS);
}
