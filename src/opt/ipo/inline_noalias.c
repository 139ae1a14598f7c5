/* A `noalias` parameter says that, during the call, what is accessed through it is accessed in no other way. Once the
 * call is gone, a new alias scope for each such parameter says the same. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/ipo/inline_call.h"

enum { MOST_SCOPED_PARAMETERS = 16, MOST_ORIGINS = 12 };

typedef struct {
    Value arguments[MOST_SCOPED_PARAMETERS];
    MetadataId scopes[MOST_SCOPED_PARAMETERS];
    uint32_t count;
    uint32_t never_captured; /* A bit for each. */
} Scopes;

/* What an access's address may be based on. */
typedef struct {
    uint32_t parameters; /* A bit for each scoped one. */
    bool has_other;      /* An object that is not based on any of them... */
    bool has_loaded;     /* ...one that may be, if it was captured... */
    bool is_unknown;     /* ...or anything. */
} Origins;

static void add_origin(const Function *callee, const Scopes *scopes, Origins *origins, Value object)
{
    uint32_t index = span_find((IdSpan){scopes->arguments, scopes->count}, object);
    if (index != NOT_FOUND)
        origins->parameters |= 1u << index;
    else if (is_constant(object) || is_argument(callee, object) || is_identified_object(callee, object))
        origins->has_other = true;
    else if (opcode_of(callee, object) == OP_LOAD)
        origins->has_loaded = true;
    else
        origins->is_unknown = true;
}

static Origins origins_of(const Function *callee, const Scopes *scopes, Value pointer)
{
    Origins origins = {0};
    Value objects[MOST_ORIGINS] = {underlying_object(callee, pointer)};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        Opcode opcode = opcode_of(callee, objects[i]);
        if (opcode != OP_PHI && opcode != OP_SELECT) {
            add_origin(callee, scopes, &origins, objects[i]);
            continue;
        }
        IdSpan choices = operands_of(callee, objects[i]);
        for (uint32_t j = opcode == OP_SELECT; j < choices.count; j++) {
            Value object = underlying_object(callee, choices.items[j]);
            if (span_contains((IdSpan){objects, count}, object))
                continue;
            if (count == MOST_ORIGINS)
                return (Origins){.is_unknown = true};
            objects[count++] = object;
        }
    }
    return origins;
}

/* Whether the use may leave a copy of the pointer where origins_of cannot follow it. */
static bool may_keep_copy(const Function *callee, Value user, uint32_t index)
{
    Opcode opcode = opcode_of(callee, user);
    if (opcode == OP_GEP || opcode == OP_PHI || opcode == OP_SELECT || opcode == OP_ICMP || opcode == OP_RET ||
        !is_pointer_type(callee->module, scalar_type(callee->module, type_of(callee, operand(callee, user, index)))))
        return false;
    if (is_call_opcode(opcode))
        return call_operand_captures(callee, user, index) &
               (CAPTURES_PROVENANCE | CAPTURES_PROVENANCE << CAPTURES_OTHER_SHIFT);
    return !accessed_pointer(callee, user) || index != (opcode == OP_STORE);
}

/* Only the body can tell: `captures(none)` allows copies in memory, as long as they do not outlive the call. */
static uint32_t find_never_captured(const Inlining *inlining, const Scopes *scopes)
{
    const Function *callee = inlining->callee;
    uint32_t parameters = (uint32_t)low_bits(scopes->count);
    for_each (block, &inlining->blocks)
        for_each_inst (inst, callee, *block)
            for (uint32_t i = 0; parameters && i < inst_at(callee, inst)->operand_count; i++) {
                if (is_constant(operand(callee, inst, i)) || !may_keep_copy(callee, inst, i))
                    continue;
                Origins origins = origins_of(callee, scopes, operand(callee, inst, i));
                parameters &= origins.is_unknown ? 0 : ~origins.parameters;
            }
    return parameters;
}

static void add_scopes(Inlining *inlining, Value copy, StringId kind, const Scopes *scopes, uint32_t chosen)
{
    Function *caller = inlining->pass->function;
    if (!chosen)
        return;
    ArenaMark start = arena_mark(inlining->pass->scratch);
    IdVec list = {0};
    MetadataId old = attachment_of(caller, copy, kind);
    for (uint32_t i = 0; metadata_operand(caller->module, old, i); i++)
        vec_push(inlining->pass->scratch, &list, metadata_operand(caller->module, old, i));
    for (uint32_t i = 0; i < scopes->count; i++)
        if (chosen >> i & 1)
            vec_push(inlining->pass->scratch, &list, scopes->scopes[i]);
    if (list.count <= 4 * MOST_SCOPED_PARAMETERS) /* Or lists would grow with the depth of inlining. */
        set_attachment(caller, copy, kind, tuple_metadata(caller->module, SPAN_OF(&list)));
    arena_release(inlining->pass->scratch, start);
}

static void scope_access(Inlining *inlining, const Scopes *scopes, Value original, Value start)
{
    const Function *callee = inlining->callee;
    Value pointer = accessed_pointer(callee, original), copy = cloned_value(&inlining->cloner, original);
    if (!pointer || opcode_of(callee, original) == OP_VA_ARG || copy < start || is_constant(copy) ||
        opcode_of(inlining->pass->function, copy) != opcode_of(callee, original))
        return;
    Origins origins = origins_of(callee, scopes, pointer);
    if (origins.is_unknown)
        return;
    uint32_t excluded = origins.has_loaded ? scopes->never_captured : (uint32_t)low_bits(scopes->count);
    add_scopes(inlining, copy, ATTACH_NOALIAS, scopes, excluded & ~origins.parameters);
    if (!origins.has_other && !origins.has_loaded)
        add_scopes(inlining, copy, ATTACH_ALIAS_SCOPE, scopes, origins.parameters);
}

void scope_noalias_arguments(Inlining *inlining, Value start)
{
    const Function *callee = inlining->callee;
    Module *module = callee->module;
    /* Scopes cost time in every later pass, and pay mostly by freeing loops. */
    if (inlining->pass->level.speed == 0 ||
        (inlining->pass->is_in_standard_pipeline && !inline_summary(inlining->pass, callee->global)->may_loop))
        return;
    Scopes scopes = {0};
    MetadataId domain = NO_METADATA;
    Builder builder = plain_builder(inlining->pass->function, start);
    for (uint32_t i = 0; i < callee->argument_count && scopes.count < MOST_SCOPED_PARAMETERS; i++) {
        AttributeSetId set = attributes_at(module, callee->global->attributes, (AttributePlace)i);
        if (!set_has(module, set, ATTR_NOALIAS) || use_count(callee, argument_at(i)) == 0)
            continue;
        domain = domain ? domain : self_referring_tuple(module, NO_IDS);
        MetadataId scope = self_referring_tuple(module, IDS(domain));
        scopes.arguments[scopes.count] = argument_at(i);
        scopes.scopes[scopes.count++] = scope;
        build_intrinsic(&builder, INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL, VOID_TYPE,
                        IDS(metadata_constant(module, tuple_metadata(module, IDS(scope)))));
    }
    if (scopes.count == 0)
        return;
    scopes.never_captured = find_never_captured(inlining, &scopes);
    for (uint32_t i = 0; i < inlining->blocks.count; i++)
        for_each_inst (inst, callee, inlining->blocks.items[i])
            scope_access(inlining, &scopes, inst, start);
}
