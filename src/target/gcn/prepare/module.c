/* What functions must agree on: the addresses in LDS, and the inputs that calls pass along.
 *
 * A variable that any function other than a kernel names has one address in all kernels, at the bottom of LDS. Each
 * kernel puts its own above those. If such a function names dynamic LDS, that too starts at one address in all kernels
 * that make calls. The results are left in the IR, as attributes and metadata. */
#include "target/gcn/gcn.h"
#include <stdlib.h>

#define ADDRESS_KIND TEXT("absolute_symbol")
#define SHARED_SIZE_KEY "amdgpu-lds-size"
#define DYNAMIC_START_KEY "hone-dynamic-lds-start"
enum { LOCAL_MEMORY_BYTES = 1 << 16, WIDEST_LOCAL_ACCESS = 16 };

const InputInfo gcn_inputs[INPUT_COUNT] = {
    {INTRINSIC_AMDGCN_DISPATCH_PTR, "amdgpu-no-dispatch-ptr"},
    {INTRINSIC_AMDGCN_QUEUE_PTR, "amdgpu-no-queue-ptr"},
    {INTRINSIC_AMDGCN_IMPLICITARG_PTR, "amdgpu-no-implicitarg-ptr"},
    {INTRINSIC_AMDGCN_DISPATCH_ID, "amdgpu-no-dispatch-id"},
    {INTRINSIC_AMDGCN_WORKGROUP_ID_X, "amdgpu-no-workgroup-id-x"},
    {INTRINSIC_AMDGCN_WORKGROUP_ID_Y, "amdgpu-no-workgroup-id-y"},
    {INTRINSIC_AMDGCN_WORKGROUP_ID_Z, "amdgpu-no-workgroup-id-z"},
    {INTRINSIC_AMDGCN_WORKITEM_ID_X, "amdgpu-no-workitem-id-x"},
    {INTRINSIC_AMDGCN_WORKITEM_ID_Y, "amdgpu-no-workitem-id-y"},
    {INTRINSIC_AMDGCN_WORKITEM_ID_Z, "amdgpu-no-workitem-id-z"},
};

typedef struct {
    Global *global;
    uint64_t size, alignment, address;
    uint32_t rank; /* By first use. */
} Variable;

typedef struct {
    Module *module;
    Arena *arena;
    Map seen; /* Constants. */
    Vec(Variable) variables;
    uint32_t inputs;
    bool has_calls, has_resizing_cast;
} Survey;

/* Larger variables are aligned for the widest access that they can hold. */
static uint64_t local_alignment(Module *module, const Global *global)
{
    uint64_t size = allocation_size(module, global->value_type);
    Alignment declared = global->alignment ? global->alignment : type_layout(module, global->value_type)->abi;
    return max_unsigned(alignment_bytes(declared), min_unsigned(UINT64_C(1) << ceil_log2(size), WIDEST_LOCAL_ACCESS));
}

static void survey_constant(Survey *survey, Value value)
{
    Module *module = survey->module;
    const Constant *constant = constant_at(module, value);
    if ((constant->kind != CONSTANT_GLOBAL && !constant->operand_count) ||
        (*map_slot(survey->arena, &survey->seen, value))++)
        return;
    for (uint32_t i = 0; i < constant->operand_count; i++)
        survey_constant(survey, constant->operands[i]);
    survey->has_resizing_cast |=
        constant->kind == CONSTANT_EXPRESSION && constant->opcode == OP_ADDRSPACECAST &&
        type_bits(module, constant->type) != type_bits(module, constant_at(module, constant->operands[0])->type);
    Global *global = as_global(module, value);
    if (global && is_local_variable(module, global))
        vec_push(survey->arena, &survey->variables,
                 (Variable){global, allocation_size(module, global->value_type), local_alignment(module, global),
                            .rank = survey->variables.count});
}

static void survey_call(Survey *survey, const Function *function, Value call)
{
    const Global *callee = called_function(function, call);
    Intrinsic intrinsic = intrinsic_of(function, call);
    bool is_foreign = !intrinsic && (!callee || !has_exact_definition(survey->module, callee));
    survey->has_calls |= !intrinsic;
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (is_foreign ? !callee || !has_setting(survey->module, callee, gcn_inputs[input].absence)
                       : intrinsic == gcn_inputs[input].intrinsic)
            survey->inputs |= 1u << input;
}

static void survey_function(Survey *survey, const Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            IdSpan operands = operands_of(function, inst);
            for_each (value, &operands)
                if (is_constant(*value))
                    survey_constant(survey, *value);
            if (is_call(function, inst))
                survey_call(survey, function, inst);
        }
}

/* The most aligned first, which leaves few gaps. Those of no size start the memory that the launch adds. */
static int compare_variables(const void *left, const void *right)
{
    const Variable *a = left, *b = right;
    if (!a->size != !b->size)
        return a->size ? -1 : 1;
    if (a->alignment != b->alignment)
        return a->alignment > b->alignment ? -1 : 1;
    if (a->size % a->alignment != b->size % b->alignment)
        return a->size % a->alignment < b->size % b->alignment ? -1 : 1;
    return a->rank < b->rank ? -1 : 1;
}

static bool fixed_address(Module *module, const Global *global, uint64_t *address)
{
    MetadataId range = find_attachment(module, global->attachments, find_string(module, ADDRESS_KIND));
    return range && metadata_int(module, metadata_operand(module, range, 0), address);
}

/* Returns where they end. */
static uint64_t place_variables(Survey *survey, uint64_t end, uint64_t dynamic_start)
{
    if (survey->variables.count)
        qsort(survey->variables.items, survey->variables.count, sizeof(Variable), compare_variables);
    for_each (variable, &survey->variables)
        if (fixed_address(survey->module, variable->global, &variable->address))
            end = max_unsigned(end, variable->address + variable->size);
    for_each (variable, &survey->variables) {
        const Global *global = variable->global;
        if (global->initializer && !is_undef_or_poison(survey->module, global->initializer))
            fail(FAILURE_INPUT, "@" TEXT_FORMAT " is in LDS, which cannot be initialized",
                 TEXT_ARGUMENT(global_name(survey->module, global)));
        if (fixed_address(survey->module, global, &variable->address))
            continue;
        variable->address = align_up(variable->size ? end : max_unsigned(end, dynamic_start), variable->alignment);
        end = variable->address + min_unsigned(variable->size, UINT32_MAX);
    }
    return max_unsigned(end, dynamic_start);
}

static void fix_address(Module *module, const Variable *variable)
{
    MetadataId low = constant_metadata(module, int_constant(module, I32_TYPE, variable->address));
    MetadataId high = constant_metadata(module, int_constant(module, I32_TYPE, variable->address + 1));
    variable->global->attachments =
        attachments_with(module, variable->global->attachments, intern_string(module, ADDRESS_KIND),
                         tuple_metadata(module, IDS(low, high)));
}

static void check_initializer(Survey *survey, const Global *variable)
{
    Text name = global_name(survey->module, variable);
    if ((text_is(name, "llvm.global_ctors") || text_is(name, "llvm.global_dtors")) &&
        element_count(survey->module, variable->value_type))
        fail(FAILURE_INPUT, "hone cannot compile @" TEXT_FORMAT " for a GPU", TEXT_ARGUMENT(name));
    if (text_starts_with(name, TEXT("llvm.")))
        return;
    survey_constant(survey, variable->initializer);
    if (survey->variables.count || survey->has_resizing_cast)
        fail(FAILURE_INPUT,
             "hone cannot compile the initializer of @" TEXT_FORMAT
             ", which has an address in LDS or a cast between pointers of two sizes",
             TEXT_ARGUMENT(name));
}

/* An address above the variables of every kernel that makes calls, which suits every dynamic variable. */
static uint64_t common_dynamic_start(Pass *pass, const GlobalVec *functions, uint64_t shared_size)
{
    Module *module = pass->module;
    uint64_t start = shared_size;
    for_each (function, functions) {
        Survey survey = {.module = module, .arena = pass->scratch};
        if (is_gpu_kernel(*function))
            survey_function(&survey, (*function)->body);
        if (survey.has_calls)
            start = max_unsigned(start, place_variables(&survey, shared_size, 0));
    }
    for_each (global, &module->globals)
        if (is_local_variable(module, *global) && !allocation_size(module, (*global)->value_type))
            start = align_up(start, local_alignment(module, *global));
    return start;
}

static void set_number(Pass *pass, Global *function, const char *key, uint64_t number)
{
    if (number)
        set_function_string(pass->module, function, text_from(key),
                            arena_format(pass->scratch, "%llu", (unsigned long long)number));
}

/* The runtime finds both the kernel and its handle by name. No linker can drop either then, so their sections need no
 * link, which an assembler would refuse because the handle comes later. */
static void export_if_enqueued(Module *module, Global *function)
{
    MetadataId node = find_attachment(module, function->attachments, ATTACH_ASSOCIATED);
    Value address = node ? metadata_value(module, metadata_operand(module, node, 0)) : NO_VALUE;
    Global *handle = address ? as_global(module, address) : NULL;
    if (!handle || !text_is(string_text(module, handle->section), ".amdgpu.kernel.runtime.handle"))
        return;
    function->attachments = attachments_with(module, function->attachments, ATTACH_ASSOCIATED, NO_METADATA);
    set_function_string(module, function, text_from(RUNTIME_HANDLE_KEY), global_name(module, handle));
    function->linkage = handle->linkage = LINKAGE_EXTERNAL;
    function->visibility = handle->visibility = VISIBILITY_PROTECTED;
    function->is_dso_local = handle->is_dso_local = true;
}

void gcn_prepare_module(Pass *pass, const CodegenOptions *options)
{
    (void)options;
    Module *module = pass->module;
    GlobalVec functions = defined_functions(module, pass->scratch);
    Survey survey = {.module = module, .arena = pass->scratch};
    for_each (global, &module->globals)
        if (is_local_variable(module, *global))
            (*global)->alignment = alignment_from_bytes(local_alignment(module, *global));
        else if ((*global)->kind == GLOBAL_VARIABLE && (*global)->initializer)
            check_initializer(&survey, *global);
    for_each (function, &functions)
        if (!is_gpu_kernel(*function))
            survey_function(&survey, (*function)->body);
    uint64_t shared_size = place_variables(&survey, 0, 0);
    bool shares_dynamic = false;
    for_each (variable, &survey.variables)
        if (variable->size)
            fix_address(module, variable);
        else
            shares_dynamic = true;
    uint64_t dynamic_start = shares_dynamic ? common_dynamic_start(pass, &functions, shared_size) : 0;
    for_each (function, &functions) {
        export_if_enqueued(module, *function);
        set_number(pass, *function, SHARED_SIZE_KEY, is_gpu_kernel(*function) ? shared_size : 0);
        set_number(pass, *function, DYNAMIC_START_KEY, dynamic_start);
        for (Input input = 0; input < INPUT_COUNT; input++)
            if (!is_gpu_kernel(*function) && has_exact_definition(module, *function) && !(survey.inputs >> input & 1))
                set_function_string(module, *function, text_from(gcn_inputs[input].absence), TEXT(""));
    }
}

void gcn_lay_out_local_memory(Compilation *compilation)
{
    Module *module = compilation->module;
    GcnState *state = gcn_state(compilation);
    const Global *global = compilation->function->global;
    Survey survey = {.module = module, .arena = compilation->scratch};
    survey_function(&survey, compilation->function);
    uint64_t shared_size = strtoull(function_setting(module, global, SHARED_SIZE_KEY).bytes, NULL, 10);
    uint64_t dynamic_start = strtoull(function_setting(module, global, DYNAMIC_START_KEY).bytes, NULL, 10);
    uint64_t end = survey.has_calls || !is_gpu_kernel(global) ? place_variables(&survey, shared_size, dynamic_start)
                                                              : place_variables(&survey, 0, 0);
    if (end > LOCAL_MEMORY_BYTES)
        refuse(compilation, NO_VALUE, "a kernel with %llu bytes of LDS; the limit is %d", (unsigned long long)end,
               LOCAL_MEMORY_BYTES);
    for_each (variable, &survey.variables)
        map_put(compilation->arena, &state->local_addresses, variable->global->value, (uint32_t)variable->address + 1);
    state->program.needs.local_bytes = (uint32_t)end;
}
