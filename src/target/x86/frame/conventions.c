/* The front end has already classified aggregates, so System V comes down to handing out registers part by part. The
 * other conventions differ from it in their lists of registers. */
#include "target/x86/frame/conventions.h"
#include "ir/call.h"
#include "target/x86/frame/passed_vectors.h"
#include "text/keywords.h"

enum { LARGEST_ARGUMENT_AREA = 1 << 30, WINDOWS_HOME_AREA = 32, MOST_RESULT_ALIGNMENT = 64 };
enum { MOST_VECTOR_RESULTS = 4, MOST_FLOAT_RESULTS = 2, MOST_X87_RESULTS = 2, XMM_SIZE = 16 };

#define SYSTEM_V_ARGUMENTS .generals = {RDI, RSI, RDX, RCX, R8, R9}, .general_count = 6, .vector_count = 8
#define LIKE_SYSTEM_V SYSTEM_V_ARGUMENTS, .general_result_count = 3
#define LIKE_SWIFT SYSTEM_V_ARGUMENTS, .general_result_count = 4, .is_swift = true

static const Convention SYSTEM_V = {LIKE_SYSTEM_V, .preserved = USUALLY_PRESERVED};
static const Convention COLD = {LIKE_SYSTEM_V, .preserved = (GENERAL_REGISTERS & ~BIT(RAX)) | VECTOR_REGISTERS};
static const Convention PRESERVE_MOST = {LIKE_SYSTEM_V, .preserved = GENERAL_REGISTERS & ~BIT(R11)};
static const Convention PRESERVE_ALL = {LIKE_SYSTEM_V, .preserved = (GENERAL_REGISTERS & ~BIT(R11)) | VECTOR_REGISTERS};
static const Convention TAIL = {LIKE_SYSTEM_V, .callee_pops = true, .preserved = USUALLY_PRESERVED};
static const Convention SWIFT = {LIKE_SWIFT, .preserved = USUALLY_PRESERVED};
static const Convention SWIFT_TAIL = {LIKE_SWIFT, .callee_pops = true,
                                      .preserved = USUALLY_PRESERVED & ~(BIT(R13) | BIT(R14))};
static const Convention PRESERVE_NONE = {
    .generals = {R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX},
    .general_count = 12,
    .vector_count = 8,
    .general_result_count = 3,
    .preserved = BIT(RBP),
};
static const Convention HASKELL = {
    .generals = {R13, RBP, R12, RBX, R14, RSI, RDI, R8, R9, R15},
    .general_count = 10,
    .first_vector = 1,
    .vector_count = 6,
    .general_result_count = 3,
};
static const Convention WINDOWS = {
    .generals = {RCX, RDX, R8, R9},
    .general_count = 4,
    .vector_count = 4,
    .general_result_count = 3,
    .is_windows = true,
    .preserved = USUALLY_PRESERVED | BIT(RSI) | BIT(RDI) | ~(BIT(XMM0 + 6) - 1),
};

const Convention *convention_numbered(const Compilation *compilation, Value inst, uint32_t number)
{
    switch (number) {
    case CONVENTION_COLD: return &COLD;
    case 10: return &HASKELL;
    case 14: return &PRESERVE_MOST;
    case 15: return &PRESERVE_ALL;
    case 16: return &SWIFT;
    case 18: return &TAIL;
    case 20: return &SWIFT_TAIL;
    case 21: return &PRESERVE_NONE;
    case 79: return &WINDOWS;
    case 11: /* These have rules of their own on x86-64: HiPE's, anyregcc, cxx_fast_tlscc, cfguard_checkcc... */
    case 13:
    case 17:
    case 19:
    case 77: /* ...intel_ocl_bicc, x86_vectorcallcc, x86_intrcc and x86_regcallcc. */
    case 80:
    case 83:
    case 92: break;
    default: return &SYSTEM_V; /* Also for those of 32-bit x86 and of other targets, as in LLVM. */
    }
    for (const Keyword *keyword = convention_keywords; keyword->text; keyword++)
        if (keyword->value == number)
            refuse(compilation, inst, "the calling convention %s", keyword->text);
    refuse(compilation, inst, "the calling convention cc %u", number);
}

typedef struct {
    Compilation *compilation;
    Module *module;
    Value call;                 /* NO_VALUE for the function's own arguments. */
    AttributeListId lists[2];   /* Of the call and of its callee. */
    bool is_vararg, is_private; /* The latter if only this module can see how its arguments are passed. */
    uint32_t named_count;
    Passing passing;
} Classifier;

static uint64_t parameter_attribute(const Classifier *classifier, uint32_t index, AttributeKind kind)
{
    for (uint32_t i = 0; i < COUNT_OF(classifier->lists); i++) {
        AttributeSetId set = attributes_at(classifier->module, classifier->lists[i], (AttributePlace)index);
        if (set_has(classifier->module, set, kind))
            return attribute_value(classifier->module, set, kind, 0) ?: 1;
    }
    return 0;
}

static bool has_special_attribute(const Classifier *classifier, uint32_t index)
{
    static const uint64_t FIRST = 1ull << ATTR_BYVAL | 1ull << ATTR_NEST | 1ull << ATTR_SRET | 1ull << ATTR_INALLOCA |
                                  1ull << ATTR_SWIFTSELF | 1ull << ATTR_SWIFTERROR;
    static const uint64_t SECOND = 1ull << (ATTR_PREALLOCATED - 64) | 1ull << (ATTR_SWIFTASYNC - 64);
    for (uint32_t i = 0; i < COUNT_OF(classifier->lists); i++) {
        AttributeSetId id = attributes_at(classifier->module, classifier->lists[i], (AttributePlace)index);
        const AttributeSet *set = id ? attribute_set_at(classifier->module, id) : NULL;
        if (set && (set->present[0] & FIRST || set->present[1] & SECOND))
            return true;
    }
    return false;
}

static Place place_for_part(const Classifier *classifier, const Part *part, uint32_t argument, uint32_t index)
{
    Module *module = classifier->module;
    bool is_vector = is_vector_type(module, part->type);
    if (is_vector && part->piece && has_feature(classifier->compilation, FEATURE_AVX512) && !classifier->is_private)
        refuse(classifier->compilation, classifier->call, "a vector that AVX-512 would pass in zmm or mask registers");
    return (Place){argument, index, ON_STACK, is_vector || is_float_type(part->type) ? CLASS_VECTOR : CLASS_GENERAL,
                   .size = (uint32_t)allocation_size(module, part->type)};
}

/* ---- Results ---- */

/* Each part goes where a store would put it, unless an earlier one is wider in its register than in memory. */
static void put_results_in_memory(Classifier *classifier, Parts parts)
{
    Passing *passing = &classifier->passing;
    Module *module = classifier->module;
    uint64_t end = 0;
    for_each (place, &passing->results) {
        const Part *part = &parts.items[place->part];
        uint64_t start = part->offset + (uint64_t)part->piece * place->size;
        if (scalar_type(module, part->original) == scalar_type(module, part->type))
            place->size = (uint32_t)min_unsigned(place->size, allocation_size(module, part->original));
        if (place->class == CLASS_VECTOR)
            place->size = (uint32_t)max_unsigned(place->size, 4);
        start = max_unsigned(start, end);
        end = start + place->size;
        if (end > LARGEST_ARGUMENT_AREA)
            refuse(classifier->compilation, classifier->call, "a result of more than 1 GiB");
        place->reg = ON_STACK;
        place->offset = (int32_t)start;
    }
    passing->result_memory_size = (uint32_t)end;
    passing->result_registers = BIT(RAX) & ~passing->convention->preserved;
    passing->x87_result_count = 0;
    passing->argument_registers = BIT(passing->convention->generals[passing->general_count++]);
}

/* Vectors have four registers. Most floats have only the first two, and then the x87's if it holds them. */
static uint32_t vector_results_for(const Convention *convention, TypeId type)
{
    bool is_limited = !convention->is_swift && (type == FLOAT_TYPE || type == DOUBLE_TYPE || type == FP128_TYPE);
    return type == X86_FP80_TYPE ? 0 : is_limited ? MOST_FLOAT_RESULTS : MOST_VECTOR_RESULTS;
}

/* Returns whether they all fit. */
static bool put_results_in_registers(Classifier *classifier, TypeId type)
{
    static const Register GENERALS[] = {RAX, RDX, RCX, R8};
    Passing *passing = &classifier->passing;
    Parts parts = parts_of_type(classifier->compilation, type);
    uint32_t generals = 0, vectors = 0, x87s = 0;
    bool fits = true;
    passing->result_type = type;
    passing->results = (Places){.items = arena_array(classifier->compilation->scratch, parts.count, sizeof(Place))};
    for (uint32_t i = 0; i < parts.count; i++) {
        Place place = place_for_part(classifier, &parts.items[i], 0, i);
        TypeId part = parts.items[i].type;
        if (place.class == CLASS_VECTOR ? vectors < vector_results_for(passing->convention, part)
                                        : generals < passing->convention->general_result_count) {
            place.reg = place.class == CLASS_VECTOR ? (Register)(XMM0 + vectors++) : GENERALS[generals++];
            passing->result_registers |= BIT(place.reg);
        } else if (part >= FLOAT_TYPE && part <= X86_FP80_TYPE) {
            fits &= ++x87s <= MOST_X87_RESULTS;
            place.reg = ON_X87_STACK;
        } else {
            fits = false;
        }
        passing->results.items[passing->results.count++] = place;
    }
    passing->x87_result_count = x87s;
    return fits;
}

static void place_results(Classifier *classifier, TypeId written)
{
    TypeId passed = passed_type(classifier->compilation, written);
    if (put_results_in_registers(classifier, passed))
        return;
    if (passed != written)
        put_results_in_registers(classifier, image_type(classifier->module, written));
    put_results_in_memory(classifier, parts_of_type(classifier->compilation, classifier->passing.result_type));
    classifier->passing.result_memory_alignment = (uint32_t)min_unsigned(
        alignment_bytes(type_layout(classifier->module, written)->preferred), MOST_RESULT_ALIGNMENT);
}

/* ---- Arguments ---- */

static void add_place(Classifier *classifier, Place place, uint64_t alignment)
{
    Passing *passing = &classifier->passing;
    if (place.reg == ON_STACK) {
        uint64_t start = align_up(passing->stack_size, max_unsigned(alignment, 8)),
                 end = start + align_up(max_unsigned(place.size, 1), 8); /* Even an empty `byval` has a slot. */
        if (end > LARGEST_ARGUMENT_AREA)
            refuse(classifier->compilation, classifier->call, "more than 1 GiB of arguments");
        place.offset = (int32_t)start;
        passing->stack_size = (uint32_t)end;
        passing->stack_alignment = (uint32_t)max_unsigned(passing->stack_alignment, alignment);
    } else {
        passing->argument_registers |= BIT(place.reg);
    }
    vec_push(classifier->compilation->scratch, &passing->arguments, place);
}

static void place_by_value(Classifier *classifier, uint32_t index, TypeId type)
{
    uint64_t alignment = parameter_attribute(classifier, index, ATTR_ALIGNSTACK) ?: parameter_attribute(classifier, index, ATTR_ALIGN)
                             ?: alignment_bytes(type_layout(classifier->module, type)->abi);
    uint64_t size = min_unsigned(allocation_size(classifier->module, type), UINT32_MAX);
    if (classifier->passing.convention->is_windows || classifier->passing.convention == &PRESERVE_NONE)
        refuse(classifier->compilation, classifier->call, "a byval argument under win64cc or preserve_nonecc");
    add_place(classifier, (Place){index, 0, ON_STACK, CLASS_GENERAL, true, (uint32_t)size, 0}, alignment);
}

/* Returns whether an attribute has settled the argument's place. */
static bool place_special_argument(Classifier *classifier, uint32_t index)
{
    static const AttributeKind REFUSED[] = {ATTR_INALLOCA, ATTR_PREALLOCATED};
    Passing *passing = &classifier->passing;
    for (uint32_t i = 0; i < COUNT_OF(REFUSED); i++)
        if (parameter_attribute(classifier, index, REFUSED[i]))
            refuse(classifier->compilation, classifier->call, "an argument marked %s",
                   attribute_info[REFUSED[i]].keyword);
    TypeId copied = (TypeId)parameter_attribute(classifier, index, ATTR_BYVAL);
    if (copied) {
        place_by_value(classifier, index, copied);
        return true;
    }
    if (parameter_attribute(classifier, index, ATTR_SWIFTERROR)) {
        passing->error_pointer = index + 1;
        passing->result_registers |= BIT(ERROR_REGISTER);
        passing->argument_registers |= BIT(ERROR_REGISTER);
        return true;
    }
    bool is_result = parameter_attribute(classifier, index, ATTR_SRET);
    if (is_result && !passing->convention->is_swift) {
        passing->result_pointer = index + 1;
        passing->result_registers |= BIT(RAX) & ~passing->convention->preserved;
        return false;
    }
    Register reg = is_result                                                ? RAX
                   : parameter_attribute(classifier, index, ATTR_NEST)      ? R10
                   : parameter_attribute(classifier, index, ATTR_SWIFTSELF) ? R13
                                                                            : R14;
    add_place(classifier, (Place){index, 0, reg, CLASS_GENERAL, .size = 8}, 8);
    return true;
}

static void place_windows_argument(Classifier *classifier, Place place, bool is_vector)
{
    Passing *passing = &classifier->passing;
    if (place.size > 8 || is_vector)
        refuse(classifier->compilation, classifier->call, "a vector or an argument of more than 8 bytes under win64cc");
    if (passing->general_count < passing->convention->general_count) {
        uint32_t position = passing->general_count++;
        place.reg = place.class == CLASS_VECTOR ? (Register)(XMM0 + position) : passing->convention->generals[position];
    }
    add_place(classifier, place, 8);
}

/* preserve_nonecc has its own list only for 32 and 64 bits. */
static Register take_general_register(Passing *passing, uint32_t size)
{
    const Convention *convention = passing->convention == &PRESERVE_NONE && size < 4 ? &SYSTEM_V : passing->convention;
    for (uint32_t i = 0; i < convention->general_count; i++) {
        if (passing->argument_registers & BIT(convention->generals[i]))
            continue;
        passing->general_count++;
        return convention->generals[i];
    }
    return ON_STACK;
}

static void place_argument(Classifier *classifier, uint32_t index, TypeId type)
{
    Passing *passing = &classifier->passing;
    const Convention *convention = passing->convention;
    if (has_special_attribute(classifier, index) && place_special_argument(classifier, index))
        return;
    Parts parts = parts_of_type(classifier->compilation, type);
    bool is_unsplit = type == I128_TYPE && passing->general_count + 2 > convention->general_count;
    for (uint32_t i = 0; i < parts.count; i++) {
        Place place = place_for_part(classifier, &parts.items[i], index, i);
        bool is_vector = is_vector_type(classifier->module, parts.items[i].type);
        if (convention->is_windows) {
            place_windows_argument(classifier, place, is_vector);
            continue;
        }
        if (place.class == CLASS_GENERAL) {
            place.reg = is_unsplit ? ON_STACK : take_general_register(passing, place.size);
        } else if (passing->vector_count < convention->vector_count && parts.items[i].type != X86_FP80_TYPE &&
                   (index < classifier->named_count || place.size <= 16)) {
            place.reg = (Register)(XMM0 + convention->first_vector + passing->vector_count++);
        }
        add_place(classifier, place,
                  (is_unsplit && i == 0) || is_vector ? max_unsigned(place.size, XMM_SIZE) : place.size);
        if (is_vector && place.reg == ON_STACK) /* A short one has the room of a whole register. */
            passing->stack_size = (uint32_t)align_up(passing->stack_size, XMM_SIZE);
    }
}

static void start_passing(Classifier *classifier, uint32_t convention, TypeId type, uint32_t argument_count)
{
    Passing *passing = &classifier->passing;
    passing->convention = convention_numbered(classifier->compilation, classifier->call, convention);
    passing->stack_size = passing->convention->is_windows ? WINDOWS_HOME_AREA : 0;
    classifier->is_vararg = type_at(classifier->module, type)->is_vararg;
    classifier->named_count = type_at(classifier->module, type)->member_count;
    if (classifier->is_vararg && passing->convention == &PRESERVE_NONE)
        refuse(classifier->compilation, classifier->call, "variable arguments under preserve_nonecc");
    /* Each call's list stays until the function ends. */
    vec_reserve_exactly(classifier->compilation->scratch, &passing->arguments, argument_count);
    place_results(classifier, type_at(classifier->module, type)->result);
}

static Passing finish_passing(Classifier *classifier)
{
    /* With the return address, what a callee pops keeps the stack aligned. */
    if (classifier->passing.convention->callee_pops && !classifier->is_vararg)
        classifier->passing.popped_size = classifier->passing.stack_size =
            (uint32_t)align_up(classifier->passing.stack_size + 8, 16) - 8;
    return classifier->passing;
}

Passing passing_of_call(Compilation *compilation, Value call)
{
    const Function *function = compilation->function;
    const Signature *signature = signature_of(function, call);
    const Global *callee = called_function(function, call);
    Classifier classifier = {compilation,
                             compilation->module,
                             call,
                             {signature->attributes, callee ? callee->attributes : 0},
                             .is_private = callee && has_local_linkage(callee)};
    IdSpan arguments = call_arguments(function, call);
    start_passing(&classifier, signature->calling_convention, signature->type, arguments.count);
    for (uint32_t i = 0; i < arguments.count; i++)
        place_argument(&classifier, i, type_of(function, arguments.items[i]));
    return finish_passing(&classifier);
}

Passing passing_of_function(Compilation *compilation)
{
    const Function *function = compilation->function;
    const Global *global = function->global;
    Classifier classifier = {
        compilation, compilation->module, NO_VALUE, {global->attributes, 0}, .is_private = has_local_linkage(global)};
    start_passing(&classifier, global->calling_convention, global->value_type, function->argument_count);
    for (uint32_t i = 0; i < function->argument_count; i++)
        place_argument(&classifier, i, type_of(function, argument_at(i)));
    return finish_passing(&classifier);
}
