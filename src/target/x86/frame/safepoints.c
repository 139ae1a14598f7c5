/* All that a safepoint maps is stored in one area of the frame just before its call, and what a collector may have
 * moved is loaded from there just after. So the allocator need know nothing of it. */
#include "codegen/prepare/prepare.h"
#include "ir/cfg.h"
#include "ir/match.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/stack_maps.h"
#include <stdlib.h>

enum { STATEPOINT_ID, STATEPOINT_PATCH_SIZE, STATEPOINT_CALLEE, STATEPOINT_COUNT, STATEPOINT_FLAGS, STATEPOINT_FIRST };
enum { STACKMAP_FIRST = 2, PATCHPOINT_FIRST = 4 }; /* Before those, they take what a statepoint does. */
enum { RELOCATE_BASE = 1, RELOCATE_DERIVED = 2 };
enum { SLOT_ALIGNMENT = 8, LARGEST_AREA = 1 << 30, LARGEST_PATCH = 1 << 16 };

/* What LLVM's runtimes know as the id of a call that names none, and as an undefined value. */
static const uint64_t DEFAULT_ID = 0xabcdef0f;
static const int32_t UNDEFINED_MARK = (int32_t)0xfefefefe;

typedef struct {
    Compilation *compilation;
    Function *function;
    Module *module;
    StackMaps *maps;
    Value call;
    Builder builder; /* Stands before it. */
    Safepoint safepoint;
    Map offsets; /* By value: where it is stored, plus 1. */
    Map pairs;   /* By base and derived pointer: where they end among the values. */
    uint32_t used_size;
} Expansion;

static uint64_t constant_operand(const Expansion *expansion, Value call, uint32_t index)
{
    return constant_at(expansion->module, operand(expansion->function, call, index))->bits;
}

/* A copy, since building moves operands. */
static IdSpan bundle_operands(const Expansion *expansion, StringId tag)
{
    IdSpan operands;
    return find_bundle(expansion->function, expansion->call, tag, &operands)
               ? span_copy(expansion->compilation->scratch, operands)
               : NO_IDS;
}

/* ---- Values ---- */

static void add_mapped(Expansion *expansion, MappedValue mapped)
{
    if (expansion->safepoint.values.count == UINT16_MAX)
        refuse(expansion->compilation, expansion->call, "a stack map of more than %d values", UINT16_MAX);
    vec_push(expansion->compilation->arena, &expansion->safepoint.values, mapped);
}

static void map_number(Expansion *expansion, int32_t number)
{
    add_mapped(expansion, (MappedValue){.is_constant = true, .size = 8, .number = number});
}

static Value slot_address(Expansion *expansion, Builder *builder, uint32_t offset)
{
    if (!expansion->maps->area) {
        Builder entry =
            plain_builder(expansion->function, block_at(expansion->function, expansion->function->entry)->first);
        expansion->maps->area = build_alloca(&entry, I8_TYPE, alignment_from_bytes(SLOT_ALIGNMENT));
    }
    return build_byte_offset(builder, 0, expansion->maps->area, offset);
}

static void map_value(Expansion *expansion, Value value)
{
    Module *module = expansion->module;
    TypeId type = type_of(expansion->function, value);
    int64_t number = 0;
    if (is_undef_or_poison(module, value))
        return map_number(expansion, UNDEFINED_MARK);
    if (is_zero(module, value) || (match_signed_int(module, value, &number) && number == (int32_t)number))
        return map_number(expansion, (int32_t)number);
    if (!has_fixed_size(module, type) || store_size(module, type) - 1 >= UINT16_MAX ||
        expansion->used_size > LARGEST_AREA)
        refuse(expansion->compilation, expansion->call, "a stack map with a value of this size");
    uint32_t *offset = map_slot(expansion->compilation->scratch, &expansion->offsets, value);
    if (!*offset) {
        *offset = expansion->used_size + 1;
        expansion->used_size += (uint32_t)align_up(store_size(module, type), SLOT_ALIGNMENT);
        build_store(&expansion->builder, value, slot_address(expansion, &expansion->builder, *offset - 1),
                    alignment_from_bytes(SLOT_ALIGNMENT));
    }
    add_mapped(expansion, (MappedValue){false, (uint16_t)store_size(module, type), (int32_t)(*offset - 1), value});
}

static void map_deoptimization_state(Expansion *expansion, uint64_t flags)
{
    IdSpan state = bundle_operands(expansion, BUNDLE_DEOPT);
    map_number(expansion, (int32_t)signature_of(expansion->function, expansion->call)->calling_convention);
    map_number(expansion, (int32_t)flags);
    map_number(expansion, (int32_t)state.count);
    for_each (value, &state)
        map_value(expansion, *value);
}

/* ---- Calls ---- */

/* Takes the place of the call, which is left for the caller to erase. */
static Value build_plain_call(Expansion *expansion, Signature head, Value callee, IdSpan arguments)
{
    Function *function = expansion->function;
    Compilation *compilation = expansion->compilation;
    StackMaps *maps = expansion->maps;
    if (inst_at(function, expansion->call)->tail_kind == TAIL_MUST)
        refuse(compilation, expansion->call, "a musttail call with a stack map");
    if (expansion->safepoint.patch_size > LARGEST_PATCH)
        refuse(compilation, expansion->call, "a stack map with more than %d bytes to patch", LARGEST_PATCH);
    IdVec operands = {0};
    for_each (argument, &arguments)
        vec_push(compilation->scratch, &operands, *argument);
    vec_push(compilation->scratch, &operands, callee);
    head.calling_convention = signature_of(function, expansion->call)->calling_convention;
    /* The map needs this very call, even if it is one that legalization could do in line. */
    head.attributes = list_with(expansion->module, head.attributes, FUNCTION_PLACE, ATTR_NOBUILTIN, 0);
    Inst shape = {.opcode = opcode_of(function, expansion->call),
                  .type = type_at(expansion->module, head.type)->result,
                  .signature = intern_signature(expansion->module, head, NULL)};
    Value call = build(&expansion->builder, shape, SPAN_OF(&operands),
                       shape.opcode == OP_INVOKE ? targets_of(function, expansion->call) : NO_IDS);
    vec_push(compilation->arena, &maps->safepoints, expansion->safepoint);
    map_put(compilation->arena, &maps->numbers, call, maps->safepoints.count);
    if (expansion->used_size > maps->area_size) {
        maps->area_size = expansion->used_size;
        set_operand(function, maps->area, 0, int_constant(expansion->module, I32_TYPE, maps->area_size));
    }
    return call;
}

/* Those of the arguments that are passed on. */
static AttributeListId attributes_within(const Expansion *expansion, uint32_t first, uint32_t count)
{
    Module *module = expansion->module;
    AttributeListId outer = signature_of(expansion->function, expansion->call)->attributes, inner = 0;
    for (uint32_t i = 0; i < count; i++) {
        AttributeSetId set = attributes_at(module, outer, (AttributePlace)(first + i));
        inner = set ? list_with_set(module, inner, (AttributePlace)i, set) : inner;
    }
    return inner;
}

static uint64_t number_in_attribute(const Expansion *expansion, Text key, uint64_t if_absent)
{
    AttributeListId list = signature_of(expansion->function, expansion->call)->attributes;
    Text digits = string_attribute(expansion->module, attributes_at(expansion->module, list, FUNCTION_PLACE), key);
    return digits.length ? strtoull(digits.bytes, NULL, 10) : if_absent;
}

static Value call_with_state(Expansion *expansion, TypeId type, Value callee)
{
    Function *function = expansion->function;
    expansion->safepoint.id = number_in_attribute(expansion, TEXT("statepoint-id"), DEFAULT_ID);
    expansion->safepoint.patch_size =
        (uint32_t)min_unsigned(number_in_attribute(expansion, TEXT("statepoint-num-patch-bytes"), 0), UINT32_MAX);
    map_deoptimization_state(expansion, 0);
    return build_plain_call(
        expansion, (Signature){.type = type, .attributes = signature_of(function, expansion->call)->attributes}, callee,
        call_arguments(function, expansion->call));
}

static Value expand_bundled_call(Expansion *expansion)
{
    Function *function = expansion->function;
    Value call =
        call_with_state(expansion, signature_of(function, expansion->call)->type, callee_of(function, expansion->call));
    replace_and_erase(function, expansion->call, call);
    return call;
}

/* The runtime returns to this function's caller by itself. */
static Value expand_deoptimize(Expansion *expansion)
{
    Function *function = expansion->function;
    TypeId type = function_type(expansion->module, VOID_TYPE, NO_IDS, false);
    const Global *runtime = declare_function(expansion->module, TEXT("__llvm_deoptimize"), type, 0);
    if (!runtime)
        refuse(expansion->compilation, expansion->call, "a call to __llvm_deoptimize, which has another type here");
    type = type_of_call(function, VOID_TYPE, call_arguments(function, expansion->call));
    Value call = call_with_state(expansion, type, runtime->value);
    Value exit = terminator_of(function, block_of(function, call));
    position_before(&expansion->builder, exit);
    build_unreachable(&expansion->builder);
    erase_inst(function, exit);
    erase_inst(function, expansion->call);
    return call;
}

/* ---- Statepoints ---- */

/* A pair is listed once, or the collector would move it twice. Returns where the derived pointer is. */
static MappedValue map_pair(Expansion *expansion, Value base, Value derived)
{
    uint32_t *end = map_slot(expansion->compilation->scratch, &expansion->pairs, key_pair(base, derived));
    if (!*end) {
        map_value(expansion, base);
        map_value(expansion, derived);
        *end = expansion->safepoint.values.count;
    }
    return expansion->safepoint.values.items[*end - 1];
}

/* The relocations that hang from a token are all made before `place`, where nothing else has used the area yet. */
static void relocate(Expansion *expansion, Value token, IdSpan live, Value place)
{
    Function *function = expansion->function;
    IdVec relocations = {0};
    for_each_use (use, function, token)
        if (intrinsic_of(function, user_of(function, use)) == INTRINSIC_EXPERIMENTAL_GC_RELOCATE)
            vec_push(expansion->compilation->scratch, &relocations, user_of(function, use));
    Builder builder = plain_builder(function, place);
    Value *moved = arena_array(expansion->compilation->scratch, relocations.count, sizeof *moved);
    for (uint32_t i = 0; i < relocations.count; i++) {
        Value relocation = relocations.items[i];
        uint64_t base = constant_operand(expansion, relocation, RELOCATE_BASE);
        uint64_t derived = constant_operand(expansion, relocation, RELOCATE_DERIVED);
        if (max_unsigned(base, derived) >= live.count)
            refuse(expansion->compilation, relocation, "a relocation of what no \"gc-live\" bundle holds");
        MappedValue mapped = map_pair(expansion, live.items[base], live.items[derived]);
        moved[i] = mapped.is_constant ? live.items[derived]
                                      : build_load(&builder, type_of(function, relocation),
                                                   slot_address(expansion, &builder, (uint32_t)mapped.number),
                                                   alignment_from_bytes(SLOT_ALIGNMENT));
    }
    for (uint32_t i = 0; i < relocations.count; i++)
        replace_and_erase(function, relocations.items[i], moved[i]);
}

static Value expand_statepoint(Expansion *expansion)
{
    Function *function = expansion->function;
    Value statepoint = expansion->call;
    expansion->safepoint.id = constant_operand(expansion, statepoint, STATEPOINT_ID);
    expansion->safepoint.patch_size = (uint32_t)constant_operand(expansion, statepoint, STATEPOINT_PATCH_SIZE);
    map_deoptimization_state(expansion, constant_operand(expansion, statepoint, STATEPOINT_FLAGS));
    IdSpan live = bundle_operands(expansion, BUNDLE_GC_LIVE);
    relocate(expansion, statepoint, live, first_after_call(function, statepoint));
    if (opcode_of(function, statepoint) == OP_INVOKE) {
        Value pad = first_non_phi(function, targets_of(function, statepoint).items[1]);
        relocate(expansion, pad, live, next_inst(function, pad));
    }
    for_each (value, &live)
        if (opcode_of(function, *value) == OP_ALLOCA)
            map_value(expansion, *value);

    uint32_t count = (uint32_t)constant_operand(expansion, statepoint, STATEPOINT_COUNT);
    Signature head = {.type = (TypeId)call_attribute(function, statepoint, STATEPOINT_CALLEE, ATTR_ELEMENTTYPE, 0),
                      .attributes = attributes_within(expansion, STATEPOINT_FIRST, count)};
    Value call = build_plain_call(expansion, head, operand(function, statepoint, STATEPOINT_CALLEE),
                                  (IdSpan){operands_of(function, statepoint).items + STATEPOINT_FIRST, count});
    IdVec results = {0};
    for_each_use (use, function, statepoint)
        vec_push(expansion->compilation->scratch, &results, user_of(function, use));
    for_each (result, &results) {
        if (intrinsic_of(function, *result) != INTRINSIC_EXPERIMENTAL_GC_RESULT)
            refuse(expansion->compilation, *result, "this use of a statepoint's token");
        replace_and_erase(function, *result, call);
    }
    erase_inst(function, statepoint);
    return call;
}

/* ---- Patchpoints. llvm.experimental.stackmap is one with nothing to call. ---- */

static void read_patch_target(Expansion *expansion)
{
    Module *module = expansion->module;
    Safepoint *safepoint = &expansion->safepoint;
    Value target = operand(expansion->function, expansion->call, STATEPOINT_CALLEE);
    if (as_global(module, target) && !as_global(module, target)->thread_local_mode) {
        safepoint->target = target;
        return;
    }
    bool is_number = is_constant_kind(module, target, CONSTANT_EXPRESSION) &&
                     constant_at(module, target)->opcode == OP_INTTOPTR &&
                     match_int(module, constant_at(module, target)->operands[0], &safepoint->target_address);
    if (!is_number && !is_zero(module, target))
        refuse(expansion->compilation, expansion->call, "a patchpoint whose target is no symbol or number");
}

static Value expand_patchpoint(Expansion *expansion, bool has_target)
{
    Function *function = expansion->function;
    Value patchpoint = expansion->call;
    IdSpan given = span_copy(expansion->compilation->scratch, call_arguments(function, patchpoint));
    uint32_t first = has_target ? PATCHPOINT_FIRST : STACKMAP_FIRST;
    IdSpan passed = {given.items + first,
                     has_target ? (uint32_t)constant_operand(expansion, patchpoint, STATEPOINT_COUNT) : 0};
    if (passed.count > given.count - first)
        refuse(expansion->compilation, patchpoint, "a patchpoint that passes more arguments than it has");
    expansion->safepoint.is_patchpoint = true;
    expansion->safepoint.id = constant_operand(expansion, patchpoint, STATEPOINT_ID);
    expansion->safepoint.patch_size = (uint32_t)constant_operand(expansion, patchpoint, STATEPOINT_PATCH_SIZE);
    if (has_target)
        read_patch_target(expansion);
    for (uint32_t i = first + passed.count; i < given.count; i++)
        map_value(expansion, given.items[i]);
    Signature head = {.type = type_of_call(function, type_of(function, patchpoint), passed),
                      .attributes = attributes_within(expansion, first, passed.count)};
    Value call = build_plain_call(expansion, head, zero_constant(expansion->module, PTR_TYPE), passed);
    replace_and_erase(function, patchpoint, call);
    return call;
}

static bool is_safepoint(const Function *function, Value call, Intrinsic intrinsic)
{
    const Signature *signature = signature_of(function, call);
    switch (intrinsic) {
    case NOT_INTRINSIC: return signature->bundle_count == 1 && signature->bundles[0].tag == BUNDLE_DEOPT;
    case INTRINSIC_EXPERIMENTAL_DEOPTIMIZE:
    case INTRINSIC_EXPERIMENTAL_GC_STATEPOINT: return true;
    case INTRINSIC_EXPERIMENTAL_PATCHPOINT ... INTRINSIC_EXPERIMENTAL_STACKMAP: return signature->bundle_count == 0;
    default: return false;
    }
}

Value expand_safepoint(Compilation *compilation, Value call)
{
    Function *function = compilation->function;
    const Global *callee = as_global(compilation->module, callee_of(function, call));
    Intrinsic intrinsic = callee ? callee->intrinsic : NOT_INTRINSIC;
    if (!is_safepoint(function, call, intrinsic))
        return call;
    X86Frame *frame = frame_of(compilation);
    frame->stack_maps = frame->stack_maps ?: arena_zeroed(compilation->arena, 1, sizeof(StackMaps));
    Expansion expansion = {compilation,       function, compilation->module,
                           frame->stack_maps, call,     .builder = plain_builder(function, call)};
    switch (intrinsic) {
    case NOT_INTRINSIC: return expand_bundled_call(&expansion);
    case INTRINSIC_EXPERIMENTAL_DEOPTIMIZE: return expand_deoptimize(&expansion);
    case INTRINSIC_EXPERIMENTAL_GC_STATEPOINT: return expand_statepoint(&expansion);
    default: return expand_patchpoint(&expansion, intrinsic != INTRINSIC_EXPERIMENTAL_STACKMAP);
    }
}

uint32_t safepoint_number(const Compilation *compilation, Value call)
{
    const StackMaps *maps = frame_of(compilation)->stack_maps;
    return maps && call ? map_get(&maps->numbers, call) : 0;
}
