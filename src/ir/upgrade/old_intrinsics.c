/* Intrinsics that were renamed, changed their parameters, or are called without a declaration.
 *
 * An outdated declaration is replaced by one at the end of the module, in the order in which LLVM does the same. */
#include "ir/builder.h"
#include "ir/target_intrinsics.h"
#include "ir/upgrade/steps.h"
#include "ir/verify/verify.h"
#include "support/words.h"
#include <stdlib.h>

enum { MAX_OLD_PARAMETERS = 8, NO_PARAMETER = UINT8_MAX };

/* How a call's arguments become the current ones. */
typedef enum {
    KEEP_ARGUMENTS,
    APPEND_ZEROS,     /* Of `appended` type, up to `new_count`. */
    MOVE_ALIGNMENT,   /* The argument at `removed` becomes an attribute of the pointers before it. */
    DROP_OBJECT_SIZE, /* Lifetime markers, which now take the alloca itself. */
    CHOOSE_SPLICE,    /* The sign of the index now is in the name. */
    ASK_IF_IN_RAMP,   /* llvm.coro.end no longer says whether the coroutine was resumed. */
} Change;

typedef struct {
    Intrinsic intrinsic;
    uint8_t old_count, new_count;
    Change change;
    uint8_t removed;
    TypeId appended;
} Revision;

static const Revision revisions[] = {
    {INTRINSIC_LIFETIME_START, 2, 1, DROP_OBJECT_SIZE, 0, NO_TYPE},
    {INTRINSIC_LIFETIME_END, 2, 1, DROP_OBJECT_SIZE, 0, NO_TYPE},
    {INTRINSIC_MASKED_LOAD, 4, 3, MOVE_ALIGNMENT, 1, NO_TYPE},
    {INTRINSIC_MASKED_GATHER, 4, 3, MOVE_ALIGNMENT, 1, NO_TYPE},
    {INTRINSIC_MASKED_STORE, 4, 3, MOVE_ALIGNMENT, 2, NO_TYPE},
    {INTRINSIC_MASKED_SCATTER, 4, 3, MOVE_ALIGNMENT, 2, NO_TYPE},
    {INTRINSIC_MEMCPY, 5, 4, MOVE_ALIGNMENT, 3, NO_TYPE},
    {INTRINSIC_MEMMOVE, 5, 4, MOVE_ALIGNMENT, 3, NO_TYPE},
    {INTRINSIC_MEMSET, 5, 4, MOVE_ALIGNMENT, 3, NO_TYPE},
    {INTRINSIC_ABS, 1, 2, APPEND_ZEROS, NO_PARAMETER, I1_TYPE},
    {INTRINSIC_CTLZ, 1, 2, APPEND_ZEROS, NO_PARAMETER, I1_TYPE},
    {INTRINSIC_CTTZ, 1, 2, APPEND_ZEROS, NO_PARAMETER, I1_TYPE},
    {INTRINSIC_OBJECTSIZE, 2, 4, APPEND_ZEROS, NO_PARAMETER, I1_TYPE},
    {INTRINSIC_OBJECTSIZE, 3, 4, APPEND_ZEROS, NO_PARAMETER, I1_TYPE},
    {INTRINSIC_PTR_ANNOTATION, 4, 5, APPEND_ZEROS, NO_PARAMETER, PTR_TYPE},
    {INTRINSIC_VAR_ANNOTATION, 4, 5, APPEND_ZEROS, NO_PARAMETER, PTR_TYPE},
    {INTRINSIC_CORO_END, 2, 3, ASK_IF_IN_RAMP, NO_PARAMETER, TOKEN_TYPE},
    {INTRINSIC_CORO_END, 3, 3, ASK_IF_IN_RAMP, NO_PARAMETER, TOKEN_TYPE},
    {INTRINSIC_VECTOR_SPLICE_LEFT, 3, 3, CHOOSE_SPLICE, NO_PARAMETER, NO_TYPE},
};

static bool is_masked_access(const Revision *revision)
{
    return revision->intrinsic >= INTRINSIC_MASKED_GATHER && revision->intrinsic <= INTRINSIC_MASKED_STORE;
}

/* ---- Names ---- */

/* What follows "llvm." starts with the first, and now with the second. */
static const char *const renamed[][2] = {
    {"experimental.vector.reduce.v2.", "vector.reduce."},
    {"experimental.vector.splice", "vector.splice.left"},
    {"experimental.vector.", "vector."},
    {"experimental.stepvector", "stepvector"},
    {"vector.splice", "vector.splice.left"},
    {"flt.rounds", "get.rounding"},
    {"invariant.group.barrier", "launder.invariant.group"},
    {"amdgcn.ldexp.", "ldexp."},
    {"aarch64.thread.pointer", "thread.pointer"},
    {"arm.thread.pointer", "thread.pointer"},
    {"x86.seh.recoverfp", "eh.recoverfp"},
};

/* Vector operations of SSE and AVX2 that gave way to general ones, by what follows "llvm.x86.FEATURE.". */
static Intrinsic general_form_of_x86(Text name)
{
    static const struct {
        const char *prefix;
        Intrinsic intrinsic;
    } forms[] = {
        {"pmaxs", INTRINSIC_SMAX},      {"pmaxu", INTRINSIC_UMAX},       {"pmins", INTRINSIC_SMIN},
        {"pminu", INTRINSIC_UMIN},      {"padds.", INTRINSIC_SADD_SAT},  {"paddus.", INTRINSIC_UADD_SAT},
        {"psubs.", INTRINSIC_SSUB_SAT}, {"psubus.", INTRINSIC_USUB_SAT}, {"sqrt.p", INTRINSIC_SQRT},
        {"vfmadd.p", INTRINSIC_FMA},    {"pabs.", INTRINSIC_ABS},
    };
    Text feature = take_until(&name, '.');
    for (size_t i = 0; i < COUNT_OF(forms) && is_one_of(feature, "sse sse2 ssse3 sse41 avx avx2 fma"); i++)
        if (text_starts_with(name, text_from(forms[i].prefix)) &&
            (!text_is(feature, "ssse3") || text_is(text_after(name, name.length - 3), "128")))
            return forms[i].intrinsic;
    return INTRINSIC_UNKNOWN;
}

static Intrinsic current_intrinsic(const Module *module, Arena *scratch, const Global *global)
{
    if (is_known_intrinsic(global->intrinsic))
        return global->intrinsic;
    Text name = global_name(module, global);
    take_until(&name, '.');
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_starts_with(name, text_from(renamed[i][0]))) {
            Text rest = text_after(name, strlen(renamed[i][0]));
            return intrinsic_from_name(
                arena_format(scratch, "llvm.%s" TEXT_FORMAT, renamed[i][1], TEXT_ARGUMENT(rest)));
        }
    return text_is(take_until(&name, '.'), "x86") ? general_form_of_x86(name) : INTRINSIC_UNKNOWN;
}

/* ---- Plans ---- */

typedef struct {
    Revision revision;
    TypeId type; /* NO_TYPE if the old type is none that the intrinsic ever had. */
} Plan;

static TypeId revised_type(Module *module, const Type *old, const Revision *revision)
{
    TypeId parameters[MAX_OLD_PARAMETERS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < old->member_count; i++)
        if (i != revision->removed)
            parameters[count++] = old->members[i];
    while (count < revision->new_count)
        parameters[count++] = revision->appended;
    bool loses_result = revision->change == ASK_IF_IN_RAMP && old->result == I1_TYPE;
    return function_type(module, loses_result ? VOID_TYPE : old->result, (IdSpan){parameters, count}, old->is_vararg);
}

static Plan make_plan(Module *module, Intrinsic intrinsic, bool is_renamed, TypeId type)
{
    const Type *described = type_at(module, type);
    Plan plan = {{.intrinsic = intrinsic, .removed = NO_PARAMETER}, type};
    if (described->kind != TYPE_FUNCTION)
        return (Plan){0};
    for (size_t i = 0; i < COUNT_OF(revisions); i++) {
        const Revision *revision = &revisions[i];
        bool needs_old_name = intrinsic == INTRINSIC_ABS || revision->change == CHOOSE_SPLICE;
        if (revision->intrinsic == intrinsic && revision->old_count == described->member_count &&
            (!needs_old_name || is_renamed))
            plan = (Plan){*revision, revised_type(module, described, revision)};
    }
    const Type *result = type_at(module, described->result);
    if (plan.type == type && result->kind == TYPE_STRUCT && !intrinsic_has_type(module, intrinsic, type))
        plan.type = function_type(module, struct_type(module, type_members(module, described->result), false),
                                  type_members(module, type), described->is_vararg);
    return intrinsic_has_type(module, intrinsic, plan.type) ? plan : (Plan){0};
}

static Global *declare_last(Module *module, Intrinsic intrinsic, TypeId type)
{
    Global *declared = declare_intrinsic(module, intrinsic, type);
    commit_added_globals(module);
    return declared;
}

/* ---- Calls ---- */

bool is_well_typed_call(const Function *function, Value call)
{
    const Signature *signature = signature_of(function, call);
    const Type *type = type_at(function->module, signature->type);
    if (type->kind != TYPE_FUNCTION || inst_at(function, call)->operand_count <= signature->bundle_operand_count)
        return false;
    IdSpan arguments = call_arguments(function, call);
    if (type->is_vararg ? arguments.count < type->member_count : arguments.count != type->member_count)
        return false;
    for (uint32_t i = 0; i < type->member_count; i++)
        if (type_of(function, arguments.items[i]) != type->members[i])
            return false;
    return type_of(function, call) == type->result;
}

/* The call stays the same value, so its uses need no change. Its bundles go. */
static void recast(Function *function, Value call, const Global *callee, IdSpan arguments, AttributeListId attributes)
{
    Value operands[MAX_OLD_PARAMETERS + 1];
    copy_bytes(operands, arguments.items, arguments.count * sizeof *operands);
    operands[arguments.count] = callee->value;
    set_operands(function, call, (IdSpan){operands, arguments.count + 1}, NO_IDS);
    Inst *inst = inst_at(function, call);
    inst->signature =
        intern_signature(function->module, (Signature){.type = callee->value_type, .attributes = attributes}, NULL);
}

static void upgrade_lifetime_marker(Function *function, Value call, Intrinsic intrinsic, Value pointer)
{
    Module *module = function->module;
    Value object = without_pointer_casts(module, function, pointer);
    if (opcode_of(function, object) != OP_ALLOCA || !is_pointer_type(module, type_of(function, object))) {
        erase_inst(function, call);
        return;
    }
    TypeId type = function_type(module, VOID_TYPE, IDS(type_of(function, object)), false);
    recast(function, call, declare_last(module, intrinsic, type), IDS(object), 0);
    set_attachments(function, call, 0);
}

static AttributeListId with_alignment(const Function *function, Value call, const Revision *revision, TypeId accessed)
{
    Module *module = function->module;
    uint64_t alignment;
    if (!match_int(module, operand(function, call, revision->removed), &alignment))
        fail_at(function->global->source_offset, "the alignment for llvm.%s must be a constant",
                intrinsic_base_name(revision->intrinsic).bytes);
    bool is_lanewise =
        revision->intrinsic == INTRINSIC_MASKED_GATHER || revision->intrinsic == INTRINSIC_MASKED_SCATTER;
    if (alignment == 0 && is_lanewise)
        alignment = alignment_bytes(type_layout(module, scalar_type(module, accessed))->abi);
    if (is_masked_access(revision))
        return list_with(module, 0, revision->removed - 1, ATTR_ALIGN, alignment);
    AttributeListId list = list_with_set(module, signature_of(function, call)->attributes, 4, 0);
    for (AttributePlace place = 0; alignment && place <= (revision->intrinsic != INTRINSIC_MEMSET); place++)
        list = list_with(module, list, place, ATTR_ALIGN, alignment);
    return list;
}

static void replace_resumed_flag(Function *function, Value call)
{
    Module *module = function->module;
    if (type_of(function, call) == I1_TYPE && use_count(function, call)) {
        Builder builder = plain_builder(function, call);
        Global *query = declare_last(module, INTRINSIC_CORO_IS_IN_RAMP, function_type(module, I1_TYPE, NO_IDS, false));
        replace_all_uses(function, call, build_not(&builder, build_call(&builder, query, NO_IDS)));
    }
    set_name(function, call, NO_STRING);
    inst_at(function, call)->type = VOID_TYPE;
}

/* Intrinsics now give literal structs, and a call that wants a named one gets it member by member. */
static void convert_result(Function *function, Value call, const Global *callee)
{
    Module *module = function->module;
    Builder builder = plain_builder(function, call);
    Value literal = build_call(&builder, callee, call_arguments(function, call));
    set_call_attributes(function, literal, signature_of(function, call)->attributes);
    Value named = poison_constant(module, type_of(function, call));
    for (uint32_t i = 0; i < element_count(module, type_of(function, literal)); i++)
        named = build_insert_value(&builder, named, build_extract_value(&builder, literal, i), i);
    replace_all_uses(function, call, named);
    erase_inst(function, call);
}

static void revise_call(Function *function, Value call, const Revision *revision, const Global *callee)
{
    Module *module = function->module;
    Value arguments[MAX_OLD_PARAMETERS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < revision->old_count; i++)
        if (i != revision->removed)
            arguments[count++] = operand(function, call, i);
    while (count < revision->new_count)
        arguments[count++] = zero_constant(module, revision->appended);
    AttributeListId attributes = 0;
    int64_t index;
    if (!is_masked_access(revision))
        inst_at(function, call)->tail_kind = TAIL_NONE;
    if (revision->change == DROP_OBJECT_SIZE) {
        upgrade_lifetime_marker(function, call, revision->intrinsic, arguments[0]);
        return;
    }
    if (revision->change == MOVE_ALIGNMENT) {
        TypeId accessed = type_of(function, revision->removed == 1 ? call : arguments[0]);
        attributes = with_alignment(function, call, revision, accessed);
    } else if (revision->change == ASK_IF_IN_RAMP) {
        replace_resumed_flag(function, call);
    } else if (revision->change == CHOOSE_SPLICE) {
        bool is_right = match_signed_int(module, arguments[2], &index) && index < 0;
        arguments[2] = is_right ? signed_constant(module, I32_TYPE, -index) : arguments[2];
        callee = declare_last(module, is_right ? INTRINSIC_VECTOR_SPLICE_RIGHT : revision->intrinsic,
                              signature_of(function, call)->type);
    }
    recast(function, call, callee, (IdSpan){arguments, count}, attributes);
}

/* ---- Declarations ---- */

typedef struct {
    Function *function;
    Value call;
} Site;

typedef struct {
    Global *global;
    Text name;
    Intrinsic intrinsic; /* INTRINSIC_UNKNOWN for a target's intrinsic that lacks a declaration, or is expanded. */
    bool is_renamed;
    Vec(Site) sites;
} Outdated;

static bool is_undeclared(const Global *global)
{
    return global->value_type == VOID_TYPE;
}

static Text name_by_size(Arena *scratch, Intrinsic marker)
{
    return arena_format(scratch, "llvm.%s.i64", intrinsic_base_name(marker).bytes);
}

/* LLVM 22 leaves this unused declaration behind, and a module reads the same here as there. */
static void declare_marker_by_size(Module *module, Arena *scratch, Intrinsic marker)
{
    declare_function(module, name_by_size(scratch, marker), function_type(module, VOID_TYPE, IDS(I64_TYPE), false), 0);
    commit_added_globals(module);
}

/* No real marker has such a name. */
static bool is_marker_by_size(Module *module, Arena *scratch, const Global *global)
{
    return (global->intrinsic == INTRINSIC_LIFETIME_START || global->intrinsic == INTRINSIC_LIFETIME_END) &&
           text_equal(global_name(module, global), name_by_size(scratch, global->intrinsic));
}

/* NULL where each call has to choose its own. */
static const Global *declaration_for(Module *module, const Outdated *old, const Plan *plan)
{

    if (plan->revision.change == CHOOSE_SPLICE || plan->revision.change == DROP_OBJECT_SIZE)
        return NULL;
    Global *declared = declare_last(module, old->intrinsic, plan->type);
    if (!is_undeclared(old->global) && plan->revision.change == KEEP_ARGUMENTS)
        declared->calling_convention = old->global->calling_convention;
    return declared;
}

/* LLVM gives an overloaded one its proper suffixes when it reads the output. */
static const Global *declare_target_intrinsic(Module *module, Arena *scratch, Text name, TypeId type)
{
    Global *declared = declare_function(module, name, type, 0);
    for (uint32_t number = 1; !declared; number++)
        declared = declare_function(module, arena_format(scratch, "%s.%u", name.bytes, number), type, 0);
    commit_added_globals(module);
    return declared;
}

static void upgrade_site(Module *module, Arena *scratch, const Outdated *old, Site site)
{
    Function *function = site.function;
    TypeId type = signature_of(function, site.call)->type;
    uint32_t callee_index = inst_at(function, site.call)->operand_count - 1;
    if (opcode_of(function, site.call) == OP_CALL && is_old_x86_arithmetic(module, old->name, type)) {
        expand_old_x86_arithmetic(function, site.call, old->name);
        return;
    }
    if (!is_known_intrinsic(old->intrinsic)) {
        set_operand(function, site.call, callee_index,
                    declare_target_intrinsic(module, scratch, old->name, type)->value);
        return;
    }
    Plan plan = make_plan(module, old->intrinsic, old->is_renamed, type);
    bool is_unchanged = plan.type == type && plan.revision.change == KEEP_ARGUMENTS;
    if (!plan.type || (!is_unchanged && opcode_of(function, site.call) != OP_CALL) ||
        (type != old->global->value_type && !is_undeclared(old->global)))
        fail_at(function->global->source_offset, "@%s cannot be called as @%s calls it", old->name.bytes,
                global_name(module, function->global).bytes);
    const Global *callee = declaration_for(module, old, &plan);
    if (plan.revision.change == CHOOSE_SPLICE || text_starts_with(old->name, TEXT("llvm.x86.")))
        set_name(function, site.call, NO_STRING); /* As in LLVM, where these become new instructions. */
    if (is_unchanged)
        set_operand(function, site.call, callee_index, callee->value);
    else if (plan.revision.change == KEEP_ARGUMENTS)
        convert_result(function, site.call, callee);
    else
        revise_call(function, site.call, &plan.revision, callee);
}

/* Resets the attributes of a declaration that is current. Otherwise returns what it should become, if anything. */
static Intrinsic examine(Module *module, Arena *scratch, Global *global)
{
    Text name = global_name(module, global);
    if (is_known_intrinsic(global->intrinsic) && intrinsic_has_type(module, global->intrinsic, global->value_type) &&
        is_intrinsic_name_for(module, global->intrinsic, global->value_type, name)) {
        global->attributes = intrinsic_attributes(module, global->intrinsic, global->value_type);
        return NOT_INTRINSIC;
    }
    Intrinsic intrinsic = current_intrinsic(module, scratch, global);
    if (!is_known_intrinsic(intrinsic))
        return (is_undeclared(global) ? is_of_a_target(name) : is_old_x86_arithmetic(module, name, global->value_type))
                   ? INTRINSIC_UNKNOWN
                   : NOT_INTRINSIC;
    return is_undeclared(global) ||
                   make_plan(module, intrinsic, intrinsic != global->intrinsic, global->value_type).type
               ? intrinsic
               : NOT_INTRINSIC;
}

static int compare_names(const void *first, const void *second)
{
    const Outdated *a = first, *b = second;
    return text_compare(a->name, b->name);
}

typedef Vec(Outdated) OutdatedVec;

static void find_sites(Module *module, Arena *scratch, OutdatedVec *outdated, BitSet *edited)
{
    Map positions = {0};
    for (uint32_t i = 0; i < outdated->count; i++)
        map_put(scratch, &positions, outdated->items[i].global->value, i + 1);
    for_each (global, &module->globals) {
        Function *function = (*global)->body;
        for (Value value = 1; function && value < function->value_count; value++) {
            if (!is_call(function, value) || !inst_at(function, value)->operand_count)
                continue;
            uint32_t position = map_get(&positions, callee_of(function, value));
            if (position && is_well_typed_call(function, value)) {
                vec_push(scratch, &outdated->items[position - 1].sites, (Site){function, value});
                bitset_add(edited, (*global)->serial);
            }
        }
    }
}

static void replace_outdated(Module *module, Arena *scratch, OutdatedVec *outdated)
{
    /* Their names may be wanted for their successors. */
    for_each (old, outdated)
        erase_global(module, old->global);
    for_each (old, outdated) {
        TypeId type = old->global->value_type;
        if (is_undeclared(old->global) && old->sites.count)
            type = signature_of(vec_last(&old->sites).function, vec_last(&old->sites).call)->type;
        Plan plan =
            is_known_intrinsic(old->intrinsic) ? make_plan(module, old->intrinsic, old->is_renamed, type) : (Plan){0};
        if (plan.revision.change == DROP_OBJECT_SIZE)
            declare_marker_by_size(module, scratch, old->intrinsic);
        else if (plan.type)
            declaration_for(module, old, &plan);
        for (uint32_t i = old->sites.count; i-- > 0;)
            upgrade_site(module, scratch, old, old->sites.items[i]);
    }
}

static void replace_debug_intrinsics(Module *module, Arena *scratch, BitSet *edited)
{
    for_each (global, &module->globals)
        if ((*global)->body && upgrade_debug_calls((*global)->body, scratch))
            bitset_add(edited, (*global)->serial);
    for_each (global, &module->globals)
        if (is_declaration(*global) && is_debug_intrinsic(module, *global))
            erase_global(module, *global);
}

/* A declaration that no call can use would take the real intrinsic's name, from a pass or from a module that is linked
 * with this one. One that is called is left for the verifier. */
static void drop_mistyped(Module *module, Arena *scratch, OutdatedVec *mistyped, BitSet *edited)
{
    find_sites(module, scratch, mistyped, edited);
    for_each (each, mistyped)
        if (each->sites.count == 0)
            erase_global(module, each->global);
}

void upgrade_intrinsics(Module *module, Arena *scratch, BitSet *edited)
{
    OutdatedVec undeclared = {0}, declared = {0}, mistyped = {0};
    bool has_debug_calls = false;
    for_each (entry, &module->globals) {
        Global *global = *entry;
        if (!global->intrinsic || global->kind != GLOBAL_FUNCTION || global->body || global->is_erased)
            continue;
        has_debug_calls |= is_debug_intrinsic(module, global);
        Intrinsic successor = is_debug_intrinsic(module, global) ? NOT_INTRINSIC : examine(module, scratch, global);
        OutdatedVec *list = is_undeclared(global) ? &undeclared : &declared;
        if (successor)
            vec_push(scratch, list,
                     (Outdated){global, global_name(module, global), successor, successor != global->intrinsic, {0}});
        else if (is_known_intrinsic(global->intrinsic) && !is_debug_intrinsic(module, global) &&
                 !intrinsic_has_type(module, global->intrinsic, global->value_type) &&
                 !is_marker_by_size(module, scratch, global))
            vec_push(scratch, &mistyped, (Outdated){.global = global});
    }
    if (mistyped.count)
        drop_mistyped(module, scratch, &mistyped, edited);
    if (has_debug_calls)
        replace_debug_intrinsics(module, scratch, edited);
    if (undeclared.count)
        qsort(undeclared.items, undeclared.count, sizeof(Outdated), compare_names);
    OutdatedVec outdated = undeclared;
    for_each (old, &declared)
        vec_push(scratch, &outdated, *old);
    if (outdated.count) {
        find_sites(module, scratch, &outdated, edited);
        replace_outdated(module, scratch, &outdated);
    }
    if (has_debug_calls || outdated.count || mistyped.count)
        sweep_erased_globals(module);
}
