/* Integer constants and the addresses of symbols. Nearly all are recipes, which the allocator computes where it likes.
 */
#include "ir/fold.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/select/internal.h"

bool match_immediate(const Selector *selector, Value value, int32_t *immediate)
{
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(selector->module, value);
    int64_t number = 0;
    if (constant->kind == CONSTANT_INT && constant->type >= I1_TYPE && constant->type <= I64_TYPE)
        number = sign_extend(constant->bits, 8u * size_of_type(constant->type));
    else if (constant->kind != CONSTANT_ZERO)
        return false;
    *immediate = (int32_t)number;
    return fits_32_bits(number);
}

VReg use_number(Selector *selector, uint64_t bits)
{
    return use_value(selector, int_constant(selector->module, I64_TYPE, bits));
}

static bool is_reached_through_got(const Compilation *compilation, const Global *global)
{
    /* An absent weak symbol is at 0, which position-independent code cannot reach from RIP. */
    return !global->is_dso_local ||
           (global->linkage == LINKAGE_EXTERN_WEAK && compilation->options->is_position_independent);
}

/* An absolute symbol is any number, and does not move with the code. */
static bool is_far(const Selector *selector, const Global *global)
{
    if (global->attachments && find_attachment(selector->module, global->attachments, ATTACH_ABSOLUTE_SYMBOL))
        return true;
    const FramePolicy *policy = &frame_of(selector->compilation)->policy;
    if (is_far_code(policy->code_model, global))
        return true;
    uint64_t threshold = policy->large_data_threshold;
    return (threshold != UINT64_MAX || global->code_model) && may_be_far(selector->module, global, threshold);
}

bool is_direct_symbol(const Selector *selector, Value value)
{
    const Global *global = as_global(selector->module, value);
    return global ? !global->thread_local_mode && !is_reached_through_got(selector->compilation, global) &&
                        !is_far(selector, global)
                  : is_constant_kind(selector->module, value, CONSTANT_BLOCK_ADDRESS);
}

static MInst defining(Selector *selector, uint16_t opcode, VReg result, uint8_t size, uint8_t form)
{
    MInst inst = make_inst(selector->machine, opcode, OPERANDS(def_operand(result)));
    inst.size = size;
    inst.form = form;
    return inst;
}

void make_address_recipe(Selector *selector, VReg result, Address address)
{
    bool is_absolute = address.reference.kind == REFERS_TO_GLOBAL && address.displacement >= 0 &&
                       has_short_addresses(selector->compilation);
    bool is_negative = frame_of(selector->compilation)->policy.code_model == CODE_MODEL_KERNEL;
    MInst recipe = is_absolute ? defining(selector, X86_MOV, result, is_negative ? 8 : 4, FORM_IMMEDIATE)
                               : defining(selector, X86_LEA, result, 8, FORM_LOAD);
    recipe.reference = address.reference;
    recipe.displacement = address.displacement;
    new_recipe(selector->machine, result, recipe);
}

/* Every number is zero-extended to the whole register. */
static VReg number_recipe(Selector *selector, uint64_t bits)
{
    VReg result = new_general(selector, 8);
    MInst recipe;
    if (bits <= UINT32_MAX || fits_32_bits((int64_t)bits)) {
        recipe = defining(selector, X86_MOV, result, bits <= UINT32_MAX ? 4 : 8, FORM_IMMEDIATE);
        recipe.immediate = (int32_t)bits;
    } else {
        recipe = defining(selector, X86_MOVABS, result, 8, FORM_REGISTERS);
        recipe.wide_immediate = bits;
    }
    new_recipe(selector->machine, result, recipe);
    return result;
}

static VReg select_symbol(Selector *selector, Value symbol, int32_t offset)
{
    const Global *global = as_global(selector->module, symbol);
    if (global && global->thread_local_mode)
        return select_thread_local_address(selector, global);
    VReg result = new_general(selector, 8);
    Reference reference = make_reference(REFERS_TO_GLOBAL, symbol);
    if (is_direct_symbol(selector, symbol)) {
        make_address_recipe(selector, result, (Address){.reference = reference, .displacement = offset});
        return result;
    }
    MInst recipe = defining(selector, X86_MOV, result, 8, FORM_LOAD);
    bool is_pooled = is_far(selector, global); /* A linker would turn a load from the GOT into a `lea`. */
    recipe.reference = is_pooled ? make_reference(REFERS_TO_CONSTANT, symbol) : reference;
    recipe.mode = is_pooled ? ACCESS_DIRECT : ACCESS_GOT;
    new_recipe(selector->machine, result, recipe);
    return result;
}

static VReg select_expression(Selector *selector, Value pointer)
{
    Module *module = selector->module;
    ConstantAddress address = split_constant_address(module, pointer);
    const Constant *base = constant_at(module, address.base);
    int64_t offset = (int64_t)address.offset;
    uint64_t number = 0;
    if (base->kind == CONSTANT_ZERO || (base->opcode == OP_INTTOPTR && match_int(module, base->operands[0], &number)))
        return number_recipe(selector, number + (uint64_t)offset);
    if (base->kind == CONSTANT_EXPRESSION)
        refuse(selector->compilation, selector->current, "this constant expression");
    if (is_direct_symbol(selector, address.base) && is_small_offset(offset))
        return select_symbol(selector, address.base, (int32_t)offset);

    Address sum = {.base = use_value(selector, address.base)};
    if (fits_32_bits(offset))
        sum.displacement = (int32_t)offset;
    else
        sum.index = use_number(selector, (uint64_t)offset);
    VReg result = new_general(selector, 8);
    emit_lea(selector, 8, result, sum);
    return result;
}

VReg select_scalar_constant(Selector *selector, Value value)
{
    const Constant *constant = constant_at(selector->module, value);
    switch (constant->kind) {
    case CONSTANT_INT: return number_recipe(selector, constant->bits);
    case CONSTANT_ZERO: return number_recipe(selector, 0);
    case CONSTANT_GLOBAL:
    case CONSTANT_BLOCK_ADDRESS: return select_symbol(selector, value, 0);
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
    case CONSTANT_NO_CFI: return use_value(selector, constant->operands[0]);
    case CONSTANT_EXPRESSION: return select_expression(selector, value);
    default: refuse(selector->compilation, selector->current, "this kind of constant");
    }
}
