/* What functions must agree on: the addresses in LDS, and the inputs that calls pass along.
 *
 * A variable that any function other than a kernel names has one address in all kernels, at the bottom of LDS. Each
 * kernel puts its own above those. Both results are left in the IR, in the attributes and metadata that LLVM uses. */
#include "target/gcn/gcn.h"
#include <stdlib.h>

#define ADDRESS_KIND TEXT("absolute_symbol")
#define SHARED_SIZE_KEY TEXT("amdgpu-lds-size")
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
    bool has_calls;
} Survey;

/* Larger variables are aligned for the widest access that they can hold. */
static uint64_t local_alignment(Module *module, const Global *global)
{
    uint64_t size = allocation_size(module, global->value_type);
    Alignment declared = global->alignment ? global->alignment : type_layout(module, global->value_type)->abi;
    return max_unsigned(alignment_bytes(declared), min_unsigned(UINT64_C(1) << ceil_log2(size), WIDEST_LOCAL_ACCESS));
}

static bool is_local_variable(const Module *module, const Global *global)
{
    return global->kind == GLOBAL_VARIABLE &&
           type_at(module, constant_at(module, global->value)->type)->address_space == GPU_LOCAL;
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
    AttributeSetId attributes = callee ? attributes_at(survey->module, callee->attributes, FUNCTION_PLACE) : 0;
    bool is_foreign = !intrinsic && (!callee || !has_exact_definition(survey->module, callee));
    survey->has_calls |= !intrinsic;
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (is_foreign ? !find_string_attribute(survey->module, attributes, text_from(gcn_inputs[input].absence))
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
static uint64_t place_variables(Survey *survey, uint64_t end)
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
        variable->address = align_up(end, variable->alignment);
        end = variable->address + min_unsigned(variable->size, UINT32_MAX);
    }
    return end;
}

static void add_string_attribute(Module *module, Global *function, Text key, Text value)
{
    Attribute attribute = {ATTR_STRING, intern_string(module, key), intern_string(module, value)};
    AttributeSetId set = set_with(module, attributes_at(module, function->attributes, FUNCTION_PLACE), attribute);
    function->attributes = list_with_set(module, function->attributes, FUNCTION_PLACE, set);
}

static void fix_address(Module *module, const Variable *variable)
{
    if (!variable->size)
        fail(FAILURE_INPUT, "hone cannot compile a use of the dynamic LDS variable @" TEXT_FORMAT " outside a kernel",
             TEXT_ARGUMENT(global_name(module, variable->global)));
    MetadataId low = constant_metadata(module, int_constant(module, I32_TYPE, variable->address));
    MetadataId high = constant_metadata(module, int_constant(module, I32_TYPE, variable->address + 1));
    variable->global->attachments =
        attachments_with(module, variable->global->attachments, intern_string(module, ADDRESS_KIND),
                         tuple_metadata(module, IDS(low, high)));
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
    for_each (function, &functions)
        if (!is_gpu_kernel(*function))
            survey_function(&survey, (*function)->body);
    uint64_t shared_size = place_variables(&survey, 0);
    for_each (variable, &survey.variables)
        fix_address(module, variable);
    for_each (function, &functions) {
        if (is_gpu_kernel(*function) && shared_size)
            add_string_attribute(module, *function, SHARED_SIZE_KEY,
                                 arena_format(pass->scratch, "%llu", (unsigned long long)shared_size));
        for (Input input = 0; input < INPUT_COUNT; input++)
            if (!is_gpu_kernel(*function) && has_exact_definition(module, *function) && !(survey.inputs >> input & 1))
                add_string_attribute(module, *function, text_from(gcn_inputs[input].absence), TEXT(""));
    }
}

void gcn_lay_out_local_memory(Compilation *compilation)
{
    Module *module = compilation->module;
    GcnState *state = gcn_state(compilation);
    Survey survey = {.module = module, .arena = compilation->scratch};
    survey_function(&survey, compilation->function);
    AttributeSetId attributes = attributes_at(module, compilation->function->global->attributes, FUNCTION_PLACE);
    uint64_t shared_size = strtoull(string_attribute(module, attributes, SHARED_SIZE_KEY).bytes, NULL, 10);
    uint64_t end = place_variables(&survey, survey.has_calls ? shared_size : 0);
    if (end > LOCAL_MEMORY_BYTES)
        refuse(compilation, NO_VALUE, "a kernel with %llu bytes of LDS; the limit is %d", (unsigned long long)end,
               LOCAL_MEMORY_BYTES);
    for_each (variable, &survey.variables)
        map_put(compilation->arena, &state->local_addresses, variable->global->value, (uint32_t)variable->address + 1);
    state->program.needs.local_bytes = (uint32_t)end;
}
