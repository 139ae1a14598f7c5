#include "target/x86/emit/arrange.h"

#define G KIND_GENERAL
#define D KIND_DOUBLE_WORD
#define X KIND_VECTOR
#define H KIND_XMM

/* clang-format off */
const ShapeInfo shape_info[SHAPE_COUNT] = {
    [SHAPE_SIZED]       = {0, .is_sized = true},
    [SHAPE_IN_OPCODE]   = {1, {G},             {IN_OPCODE},              .is_sized = true},
    [SHAPE_ACCUMULATOR] = {1, {G},             {IN_NOTHING},             .is_sized = true},
    [SHAPE_M]           = {1, {KIND_NONE},     {IN_RM},                  .is_sized = false},
    [SHAPE__G]          = {1, {G},             {IN_RM},                  .is_sized = true},
    [SHAPE__B]          = {1, {KIND_BYTE},     {IN_RM},                  .is_sized = false},
    [SHAPE_G_G]         = {2, {G, G},          {IN_REG, IN_RM},          .is_sized = true},
    [SHAPE_G_B]         = {2, {G, KIND_BYTE},  {IN_REG, IN_RM},          .is_sized = true},
    [SHAPE_G_W]         = {2, {G, KIND_WORD},  {IN_REG, IN_RM},          .is_sized = true},
    [SHAPE_G_D]         = {2, {G, D},          {IN_REG, IN_RM},          .is_sized = true},
    [SHAPE_D_G]         = {2, {D, G},          {IN_REG, IN_RM},          .is_sized = true},
    [SHAPE__GG]         = {2, {G, G},          {IN_RM, IN_REG},          .is_sized = true},
    [SHAPE_GG_G]        = {3, {G, G, G},       {IN_REG, IN_VVVV, IN_RM}, .is_sized = true},
    [SHAPE_G_GG]        = {3, {G, G, G},       {IN_REG, IN_RM, IN_VVVV}, .is_sized = true},
    [SHAPE_V_G]         = {2, {G, G},          {IN_VVVV, IN_RM},         .is_sized = true},
    [SHAPE_VECTOR_M]    = {1, {KIND_NONE},     {IN_RM},                  .is_vector = true},
    [SHAPE_X_X]         = {2, {X, X},          {IN_REG, IN_RM},          .is_vector = true},
    [SHAPE_X_H]         = {2, {X, H},          {IN_REG, IN_RM},          .is_vector = true},
    [SHAPE_H_X]         = {2, {H, X},          {IN_REG, IN_RM},          .is_vector = true},
    [SHAPE__HX]         = {2, {H, X},          {IN_RM, IN_REG},          .is_vector = true},
    [SHAPE__XX]         = {2, {X, X},          {IN_RM, IN_REG},          .is_vector = true},
    [SHAPE_V_X]         = {2, {X, X},          {IN_VVVV, IN_RM},         .is_vector = true},
    [SHAPE_D_X]         = {2, {D, X},          {IN_REG, IN_RM},          .is_vector = true},
    [SHAPE__DX]         = {2, {D, H},          {IN_RM, IN_REG},          .is_vector = true},
    [SHAPE_XX_X]        = {3, {X, X, X},       {IN_REG, IN_VVVV, IN_RM}, .is_vector = true},
    [SHAPE_XX_H]        = {3, {X, X, H},       {IN_REG, IN_VVVV, IN_RM}, .is_vector = true},
    [SHAPE_XX_D]        = {3, {H, H, D},       {IN_REG, IN_VVVV, IN_RM}, .is_vector = true},
    [SHAPE__XXX]        = {3, {X, X, X},       {IN_RM, IN_VVVV, IN_REG}, .is_vector = true},
    [SHAPE_GATHER]      = {3, {X, X, X},       {IN_REG, IN_RM, IN_VVVV}, .is_vector = true},
    [SHAPE_XX_XX]       = {4, {X, X, X, X},    {IN_REG, IN_VVVV, IN_RM, IN_IMMEDIATE}, .is_vector = true},
    [SHAPE_X_G]         = {2, {H, G},          {IN_REG, IN_RM},          true, true},
    [SHAPE_G_X]         = {2, {G, H},          {IN_REG, IN_RM},          true, true},
    [SHAPE__GX]         = {2, {G, H},          {IN_RM, IN_REG},          true, true},
    [SHAPE_XX_G]        = {3, {H, H, G},       {IN_REG, IN_VVVV, IN_RM}, true, true},
};
/* clang-format on */

typedef struct {
    Register items[MOST_NAMED];
    uint32_t count;
} Named;

static Named sort_operands(const MInst *inst, Arrangement *result)
{
    Named named = {{NO_REGISTER}, 0};
    for (const Operand *operand = inst->operands; operand < inst->operands + inst->operand_count; operand++) {
        assert(!operand->is_in_memory);
        if (operand->modifiers == IS_BASE)
            result->base = operand->reg;
        else if (operand->modifiers == IS_INDEX)
            result->index = operand->reg;
        else if (!operand->modifiers && operand->role != ROLE_TIED && operand->reg != NO_REGISTER &&
                 named.count < MOST_NAMED)
            named.items[named.count++] = operand->reg;
    }
    return named;
}

static void choose(Arrangement *result, InstructionShape shape, uint32_t code, uint32_t immediate_size)
{
    result->shape = shape;
    result->code = code;
    result->immediate_size = (uint8_t)immediate_size;
}

/* An opcode that takes a sign-extended byte is two more than the one that takes a whole immediate. */
static void choose_with_immediate(const MInst *inst, const X86Opcode *info, Register first, Arrangement *result)
{
    uint32_t whole = (uint32_t)min_unsigned(result->size, 4);
    int32_t number = result->size == 2 ? (int16_t)inst->immediate : inst->immediate;
    bool is_short = whole > 1 && fits_in_byte(number) && !result->has_symbolic_immediate;
    bool is_accumulator = first == RAX && !result->has_memory;
    switch (info->shape) {
    case SHAPE_ARITHMETIC:
        if (is_accumulator && !is_short)
            return choose(result, SHAPE_ACCUMULATOR, info->code + 2, whole);
        return choose(result, SHAPE__G, info->other_code + 2 * is_short, is_short ? 1 : whole);
    case SHAPE_MOVE:
        if (!result->has_memory && result->size < 8) /* The byte form, b0, is one less as always. */
            return choose(result, SHAPE_IN_OPCODE, result->size == 1 ? 0xb1 : 0xb8, whole);
        return choose(result, SHAPE__G, info->other_code, whole);
    case SHAPE_TEST:
        return choose(result, is_accumulator ? SHAPE_ACCUMULATOR : SHAPE__G, is_accumulator ? 0xa9 : info->other_code,
                      whole);
    case SHAPE_SHIFT: return choose(result, SHAPE__G, number == 1 ? info->code - 2 : info->other_code, number != 1);
    case SHAPE_BIT_TEST: return choose(result, SHAPE__G, info->other_code, 1);
    case SHAPE_DOUBLE_SHIFT: return choose(result, SHAPE__GG, info->other_code, 1);
    case SHAPE_MULTIPLY: return choose(result, SHAPE_G_G, info->other_code + 2 * is_short, is_short ? 1 : whole);
    case SHAPE_PUSH: return choose(result, SHAPE_SIZED, UNSIZED | (0x68 + 2 * is_short), is_short ? 1 : 4);
    case SHAPE_VECTOR_SHIFT: return choose(result, SHAPE_V_X, info->other_code, 1);
    case SHAPE_PLAIN: return choose(result, SHAPE_PLAIN, info->other_code, 2);
    default: return;
    }
}

static void choose_without_immediate(const MInst *inst, const X86Opcode *info, Register first, Arrangement *result)
{
    bool is_reversed = inst->form & FORM_STORE && info->other_code;
    switch (info->shape) {
    case SHAPE_ARITHMETIC:
    case SHAPE_MOVE:
        return inst->form & FORM_LOAD ? choose(result, SHAPE_G_G, info->code, 0)
                                      : choose(result, SHAPE__GG, info->code - 2, 0);
    case SHAPE_TEST:
    case SHAPE_BIT_TEST:
    case SHAPE_DOUBLE_SHIFT: result->shape = SHAPE__GG; return;
    case SHAPE_SHIFT: result->shape = SHAPE__G; return;
    case SHAPE_MULTIPLY: result->shape = SHAPE_G_G; return;
    case SHAPE_VECTOR_SHIFT: result->shape = SHAPE_XX_H; return;
    case SHAPE_PUSH:
    case SHAPE_POP:
        return result->has_memory ? choose(result, SHAPE__G, info->other_code, 0)
                                  : choose(result, SHAPE_IN_OPCODE, info->code, 0);
    case SHAPE_BRANCH:
        return result->has_memory || first != NO_REGISTER ? choose(result, SHAPE__G, info->other_code, 0)
                                                          : choose(result, SHAPE_RELATIVE, info->code, 0);
    case SHAPE_G_G:
        if (is_reversed)
            choose(result, SHAPE__GG, info->other_code, 0);
        return;
    case SHAPE_X_X:
    case SHAPE_XX_X:
        if (is_reversed)
            choose(result, info->traits & ONLY_VEX ? SHAPE__XXX : SHAPE__XX, info->other_code, 0);
        return;
    default: return;
    }
}

/* The first register stands for as many as are left out. */
static void fill_fields(const ShapeInfo *shape, const Named *named, Arrangement *result)
{
    int32_t next = (int32_t)named->count - (shape->count - result->has_memory);
    next = next > 0 ? 0 : next;
    for (uint32_t i = 0; i < shape->count; i++) {
        if (shape->fields[i] == IN_RM && result->has_memory)
            continue;
        assert(named->count > 0);
        result->registers[shape->fields[i]] = named->items[next > 0 ? next : 0];
        next++;
    }
}

static bool is_high(Register reg)
{
    return reg != NO_REGISTER && register_code(reg) >= 8;
}

/* VEX is a byte shorter if the r/m is one of the first eight registers. */
static void prefer_short_vex(const MInst *inst, const X86Opcode *info, Arrangement *result)
{
    Register *registers = result->registers;
    if (!is_high(registers[IN_RM]) || (result->code & M3A) != M0F)
        return;
    if (result->shape == SHAPE_XX_X && (info->traits & (COMMUTES | ONLY_XMM)) == COMMUTES &&
        !is_high(registers[IN_VVVV])) {
        SWAP(registers[IN_RM], registers[IN_VVVV]);
    } else if (!is_high(registers[IN_REG]) && result->shape == SHAPE_X_X && info->other_code) {
        SWAP(registers[IN_RM], registers[IN_REG]);
        choose(result, SHAPE__XX, info->other_code, 0);
    } else if (!is_high(registers[IN_REG]) && (inst->opcode == X86_MERGESS || inst->opcode == X86_MERGESD)) {
        SWAP(registers[IN_RM], registers[IN_REG]);
        choose(result, SHAPE__XXX, info->code + 1, 0);
    }
}

void arrange(const MInst *inst, bool has_avx, Arrangement *result)
{
    const X86Opcode *info = &x86_opcodes[inst->opcode];
    assert(info->shape != SHAPE_PSEUDO && inst->reference.kind != REFERS_TO_FRAME);
    bool has_memory = inst->form & FORM_MEMORY;
    *result = (Arrangement){
        .registers = {[0 ... FIELD_COUNT - 1] = NO_REGISTER},
        .base = NO_REGISTER,
        .index = NO_REGISTER,
        .code = info->code,
        .shape = info->shape,
        .size = info->code & W1 || (info->shape >= SHAPE_PUSH && info->shape <= SHAPE_BRANCH) ? 8 : inst->size,
        .immediate_size = (info->traits & TAKES_BYTE) != 0,
        .has_memory = has_memory,
        .has_symbolic_immediate = !has_memory && inst->reference.kind,
    };
    if (result->size <= 1 && !(info->traits & HAS_BYTE_FORM))
        result->size = 4;
    Named named = sort_operands(inst, result);
    if (inst->form & FORM_IMMEDIATE && !(info->traits & TAKES_BYTE))
        choose_with_immediate(inst, info, named.items[0], result);
    else
        choose_without_immediate(inst, info, named.items[0], result);
    if (inst->opcode == X86_MOVABS)
        result->immediate_size = 8;
    result->code += (info->traits & HAS_CONDITION ? inst->condition : 0) - (result->size == 1);

    const ShapeInfo *shape = &shape_info[result->shape];
    fill_fields(shape, &named, result);
    result->is_vex = info->traits & ONLY_VEX || (has_avx && shape->is_vector && !(info->traits & NEVER_VEX));
    if (!result->is_vex) {
        assert(result->registers[IN_VVVV] == NO_REGISTER ||
               result->registers[IN_VVVV] == result->registers[result->shape == SHAPE_V_X ? IN_RM : IN_REG]);
        assert(inst->size != 32 || !shape->is_vector);
        return;
    }
    result->is_ymm = info->traits & ONLY_YMM || (inst->size == 32 && !shape->is_sized && !(info->traits & ONLY_XMM));
    if (result->shape == SHAPE_XX_XX)
        result->code = info->other_code;
    prefer_short_vex(inst, info, result);
}
