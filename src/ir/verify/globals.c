/* Variables, function headers, aliases and ifuncs. */
#include "ir/prefetch.h"
#include "ir/verify/checker.h"

static TypeId constant_type(const Module *module, Value constant)
{
    return constant_at(module, constant)->type;
}

static void verify_linkage(const Module *module, const Global *global)
{
    bool is_external = global->linkage == LINKAGE_EXTERNAL || global->linkage == LINKAGE_EXTERN_WEAK;
    require(!is_declaration(global) || is_external, "a declaration must have external or extern_weak linkage");
    require(is_declaration(global) || global->linkage != LINKAGE_EXTERN_WEAK, "a definition cannot be extern_weak");
    require(global->linkage != LINKAGE_APPENDING ||
                (global->kind == GLOBAL_VARIABLE && type_kind(module, global->value_type) == TYPE_ARRAY),
            "only an array variable can have appending linkage");
    require(global->linkage != LINKAGE_COMMON || global->kind == GLOBAL_VARIABLE,
            "only a variable can have common linkage");
    require(!global->comdat || is_defined_for_linker(global), "a declaration cannot be in a comdat");
    require(global->dll_storage != DLL_EXPORT || global->visibility != VISIBILITY_HIDDEN, "dllexport cannot be hidden");
    if (global->dll_storage == DLL_IMPORT) {
        require(global->visibility == VISIBILITY_DEFAULT && !global->is_dso_local,
                "dllimport needs default visibility, and cannot be dso_local");
        require(!is_defined_for_linker(global), "dllimport cannot be on a definition");
    }
    if (global->linkage == LINKAGE_PRIVATE && global->name && find_comdat(module, global->name))
        require(!memmem(module->triple.bytes, module->triple.length, "-win", 4),
                "on Windows a comdat cannot be named after a private global");
}

/* ---- Variables ---- */

static void verify_constructor_list(const Module *module, const Type *array)
{
    const Type *entry = type_at(module, array->element);
    require(entry->kind == TYPE_STRUCT && entry->member_count == 3 && entry->members[0] == I32_TYPE &&
                is_pointer_type(module, entry->members[1]) && is_pointer_type(module, entry->members[2]) &&
                type_at(module, entry->members[1])->address_space == module->layout.program_address_space,
            "a list of constructors or destructors must hold { i32, ptr, ptr }");
}

static void verify_used_list(const Checker *checker, const Global *list, const Type *array)
{
    const Module *module = checker->module;
    require(is_pointer_type(module, array->element), "a list of used globals must hold pointers");
    if (!list->initializer)
        return;
    require(is_constant_kind(module, list->initializer, CONSTANT_AGGREGATE), "a list of used globals must name some");
    IdSpan members = constant_operands(constant_at(module, list->initializer));
    for_each (member, &members) {
        const Global *used = as_global(module, without_pointer_casts(checker->module, checker->function, *member));
        require(used && used->kind != GLOBAL_IFUNC && used->name, "a list of used globals must hold named globals");
    }
}

bool is_linker_list(const Module *module, const Global *global)
{
    Text name = global_name(module, global);
    return global->kind == GLOBAL_VARIABLE && text_starts_with(name, TEXT("llvm.")) &&
           is_one_of(name, "llvm.global_ctors llvm.global_dtors llvm.used llvm.compiler.used");
}

static void verify_variable(Checker *checker, const Global *variable)
{
    Module *module = checker->module;
    TypeId type = variable->value_type;
    require(is_value_type(module, type) && type != TOKEN_TYPE && type != X86_AMX_TYPE,
            "a variable cannot have this type");
    require(!type_layout(module, type)->is_scalable, "a variable cannot hold a scalable vector");
    require(can_be_placed(checker, type, TYPE_CAN_BE_GLOBAL), "a variable cannot hold this target type");
    if (variable->initializer)
        require(constant_type(module, variable->initializer) == type && is_sized(module, type),
                "an initializer must have the type of its variable, and a size");
    if (variable->linkage == LINKAGE_COMMON)
        require(is_zero(module, variable->initializer) && !variable->is_constant && !variable->comdat,
                "a common variable must start as zero, and be neither constant nor in a comdat");
    if (!is_linker_list(module, variable))
        return;
    require(!variable->initializer || variable->linkage == LINKAGE_APPENDING, "this list must have appending linkage");
    if (type_kind(module, type) != TYPE_ARRAY)
        return;
    if (text_starts_with(global_name(module, variable), TEXT("llvm.global_")))
        verify_constructor_list(module, type_at(module, type));
    else
        verify_used_list(checker, variable, type_at(module, type));
}

/* ---- Functions ---- */

enum { NOT_VARIADIC = 1, NO_RESULT = 2, NO_STACK_ARGUMENTS = 4, TAKES_FRAME = 8, TAKES_LANE_MASK = 16 };

static unsigned convention_rules(uint32_t convention)
{
    enum { SHADER = NOT_VARIADIC | NO_STACK_ARGUMENTS, KERNEL = SHADER | NO_RESULT };
    static const uint8_t rules[] = {
        [CONVENTION_FAST] = NOT_VARIADIC,
        [CONVENTION_COLD] = NOT_VARIADIC,
        [71] = NOT_VARIADIC,                    /* ptx_kernel */
        [72] = NOT_VARIADIC,                    /* ptx_device */
        [76] = KERNEL,                          /* spir_kernel */
        [77] = NOT_VARIADIC,                    /* intel_ocl_bicc */
        [83] = TAKES_FRAME,                     /* x86_intrcc */
        [87 ... 90] = SHADER,                   /* amdgpu_vs, _gs, _ps, _cs */
        [91] = KERNEL,                          /* amdgpu_kernel */
        [93] = SHADER,                          /* amdgpu_hs */
        [104 ... 105] = KERNEL,                 /* amdgpu_cs_chain, _preserve */
        [124] = NOT_VARIADIC | TAKES_LANE_MASK, /* amdgpu_gfx_whole_wave */
    };
    return convention < COUNT_OF(rules) ? rules[convention] : 0;
}

static void verify_convention(const Module *module, const Global *function, const Type *type)
{
    enum { SPIR_KERNEL = 76 };
    unsigned rules = convention_rules(function->calling_convention);
    AttributeListId list = function->attributes;
    require(!(rules & NOT_VARIADIC) || !type->is_vararg, "this calling convention cannot be variadic");
    require(!(rules & NO_RESULT) || type->result == VOID_TYPE, "this calling convention has no result");
    require(!(rules & TAKES_FRAME) || !type->member_count || list_has(module, list, 0, ATTR_BYVAL),
            "the first parameter of an interrupt handler must be byval");
    require(!(rules & TAKES_LANE_MASK) ||
                (type->member_count && type->members[0] == I1_TYPE && !list_has(module, list, 0, ATTR_INREG)),
            "in this calling convention the first parameter is an i1, and not inreg");
    for (uint32_t i = 0; (rules & NO_STACK_ARGUMENTS) && i < type->member_count; i++) {
        AttributeSetId set = attributes_at(module, list, (AttributePlace)i);
        bool is_on_stack = set_has(module, set, ATTR_BYVAL) || set_has(module, set, ATTR_PREALLOCATED) ||
                           set_has(module, set, ATTR_INALLOCA) ||
                           (set_has(module, set, ATTR_BYREF) &&
                            type_at(module, type->members[i])->address_space == module->layout.alloca_address_space);
        require(!set_has(module, set, ATTR_SRET) && (!is_on_stack || function->calling_convention == SPIR_KERNEL),
                "this calling convention cannot pass parameter %u through memory", i);
    }
}

static void verify_function_header(Checker *checker, const Global *function)
{
    const Module *module = checker->module;
    const Type *type = type_at(module, function->value_type);
    AttributeListId list = function->attributes;
    require(type->kind == TYPE_FUNCTION, "this function is called without a declaration, and is not an intrinsic");
    require(!list || attribute_list_at(module, list)->parameter_count <= type->member_count,
            "a function has attributes for more parameters than it takes");
    verify_attributes(checker, list, function->value_type, function->intrinsic ? CALLEE_INTRINSIC : CALLEE_ORDINARY);
    require(!has_function_attribute(module, function, ATTR_BUILTIN), "builtin belongs on a call");
    require(!has_function_attribute(module, function, ATTR_JUMPTABLE) || function->unnamed_address == ADDRESS_UNNAMED,
            "jumptable needs unnamed_addr");
    require(!find_string_attribute(module, attributes_at(module, list, FUNCTION_PLACE), TEXT("aarch64_zt0_undef")),
            "\"aarch64_zt0_undef\" belongs on a call");
    verify_convention(module, function, type);
    for (uint32_t i = 0; i <= type->member_count; i++) {
        TypeId passed = i < type->member_count ? type->members[i] : type->result;
        require(function->intrinsic ||
                    (passed != METADATA_TYPE && passed != X86_AMX_TYPE && !is_token_like(module, passed)),
                "only an intrinsic can take or give metadata, a token or x86_amx");
        require(i == type->member_count || !type_at(module, passed)->is_opaque,
                "a parameter cannot be an opaque struct");
        require(!list_has(module, list, (AttributePlace)i, ATTR_ELEMENTTYPE), "elementtype belongs on a call");
        require(!list_has(module, list, (AttributePlace)i, ATTR_SRET) || type->result == VOID_TYPE,
                "a function with sret must return void");
    }
    require(!function->intrinsic || !function->body, "an intrinsic cannot be defined");
    require(!function->personality || function->body, "a declaration cannot have a personality");
}

/* ---- Aliases and ifuncs ---- */

enum { BEING_FOLLOWED = 1, FOLLOWED };

typedef struct {
    Value constant;
    uint32_t next_operand;
} Step;

/* What an alias stands for, or the operands of any other constant. */
static IdSpan aliased_parts(const Module *module, Value constant)
{
    const Global *global = as_global(module, constant);
    if (global)
        return (IdSpan){&global->initializer, global->kind == GLOBAL_ALIAS};
    return constant_operands(constant_at(module, constant));
}

static void follow_alias(Checker *checker, Map *states, const Global *alias)
{
    const Module *module = checker->module;
    Vec(Step) path = {0};
    vec_push(checker->scratch, &path, (Step){alias->value, 0});
    map_put(checker->scratch, states, alias->value, BEING_FOLLOWED);
    while (path.count) {
        Step *step = &vec_last(&path);
        IdSpan parts = aliased_parts(module, step->constant);
        if (step->next_operand == parts.count) {
            map_put(checker->scratch, states, vec_pop(&path).constant, FOLLOWED);
            continue;
        }
        Value part = parts.items[step->next_operand++];
        const Global *target = as_global(module, part);
        require(!target || is_defined_for_linker(target) || alias->linkage == LINKAGE_AVAILABLE_EXTERNALLY,
                "an alias must lead to a definition");

        uint32_t *state = map_slot(checker->scratch, states, part);
        require(*state != BEING_FOLLOWED, "aliases cannot form a cycle");
        if (*state == 0) {
            *state = BEING_FOLLOWED;
            vec_push(checker->scratch, &path, (Step){part, 0});
        }
    }
}

static void verify_alias(Checker *checker, Map *states, const Global *alias)
{
    const Module *module = checker->module;
    const Global *target = as_global(module, alias->initializer);
    require(target || is_constant_kind(module, alias->initializer, CONSTANT_EXPRESSION),
            "an alias must stand for a global or an expression");
    require(alias->linkage != LINKAGE_AVAILABLE_EXTERNALLY || (target && target->linkage == alias->linkage),
            "an available_externally alias must stand for a global of that linkage");
    require(!target || target->kind != GLOBAL_ALIAS || !is_interposable(module, target),
            "an alias cannot stand for an alias that may be replaced");
    follow_alias(checker, states, alias);
}

static void verify_ifunc(const Checker *checker, const Global *ifunc)
{
    const Module *module = checker->module;
    const Global *resolver = ifunc;
    do
        resolver = as_global(module, without_pointer_casts(checker->module, checker->function, resolver->initializer));
    while (resolver && resolver->kind == GLOBAL_ALIAS);
    require(ifunc->linkage != LINKAGE_AVAILABLE_EXTERNALLY, "an ifunc cannot be available_externally");
    require(resolver && resolver->kind == GLOBAL_FUNCTION && is_defined_for_linker(resolver) &&
                is_pointer_type(module, type_at(module, resolver->value_type)->result),
            "the resolver of an ifunc must be a defined function that returns a pointer");
}

static void verify_global(Checker *checker, const Global *global)
{
    const Module *module = checker->module;
    Value parts[] = {global->initializer, global->personality, global->prefix, global->prologue};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            verify_plain_constant(checker, parts[i]);
    verify_linkage(module, global);
    require(global->alignment <= MAX_ALIGNMENT_LOG2 + 1, "an alignment cannot exceed 2^32");
    if (global->kind == GLOBAL_VARIABLE)
        verify_variable(checker, global);
    else if (global->kind == GLOBAL_FUNCTION)
        verify_function_header(checker, global);
    else
        require(global->initializer &&
                    constant_type(module, global->initializer) == constant_type(module, global->value),
                "an alias or ifunc needs a target in its own address space");
    if (global->attachments)
        verify_global_attachments(checker, global);
}

static void verify_deoptimize_convention(const Global **first, const Global *function)
{
    *first = *first ? *first : function;
    require((*first)->calling_convention == function->calling_convention,
            "all declarations of llvm.experimental.deoptimize must have one calling convention");
}

/* Aliases follow the constants that they are made of, and ifuncs the aliases that they look through. */
void verify_globals(Checker *checker)
{
    enum { EACH_BY_ITSELF, ALIASES, IFUNCS };
    Map alias_states = {0};
    const Global *deoptimize = NULL;
    for (int round = EACH_BY_ITSELF; round <= IFUNCS; round++)
        for_each (entry, &checker->module->globals) {
            if (round == EACH_BY_ITSELF)
                prefetch_globals(checker->module, &checker->module->globals, entry);
            const Global *global = checker->global = *entry;
            if (global->is_erased)
                continue;
            if (round == EACH_BY_ITSELF)
                verify_global(checker, global);
            else if (round == ALIASES && global->kind == GLOBAL_ALIAS)
                verify_alias(checker, &alias_states, global);
            else if (round == IFUNCS && global->kind == GLOBAL_IFUNC)
                verify_ifunc(checker, global);
            else if (global->intrinsic == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE)
                verify_deoptimize_convention(&deoptimize, global);
        }
    checker->global = NULL;
}
