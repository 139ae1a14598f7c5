/* Constants, and what may be done with values of each type. */
#include "ir/prefetch.h"
#include "ir/verify/checker.h"

bool is_value_type(const Module *module, TypeId type)
{
    return type > METADATA_TYPE && type_kind(module, type) != TYPE_FUNCTION;
}

enum { TARGET_HAS_ZERO = 4, TARGET_IS_TOKEN_LIKE = 8 };

static unsigned target_type_properties(const Module *module, const Type *type)
{
    enum { ANYWHERE = TYPE_CAN_BE_GLOBAL | TYPE_CAN_BE_LOCAL };
    static const struct {
        const char *prefix;
        unsigned properties;
    } families[] = {
        {"spirv.Image", ANYWHERE},
        {"spirv.SignedImage", ANYWHERE},
        {"spirv.Type", ANYWHERE},
        {"spirv.IntegralConstant", 0},
        {"spirv.Literal", 0},
        {"spirv.Padding", TYPE_CAN_BE_GLOBAL},
        {"spirv.", ANYWHERE | TARGET_HAS_ZERO},
        {"aarch64.svcount", TYPE_CAN_BE_LOCAL | TARGET_HAS_ZERO},
        {"riscv.vector.tuple", TYPE_CAN_BE_LOCAL | TARGET_HAS_ZERO},
        {"dx.Padding", TYPE_CAN_BE_GLOBAL},
        {"dx.", ANYWHERE | TARGET_IS_TOKEN_LIKE},
        {"amdgcn.named.barrier", TYPE_CAN_BE_GLOBAL},
        {"llvm.test.vectorelement", TYPE_CAN_BE_LOCAL},
    };
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_starts_with(string_text(module, type->name), text_from(families[i].prefix)))
            return families[i].properties;
    return 0;
}

bool is_token_like(const Module *module, TypeId type)
{
    if (type <= PTR_TYPE)
        return type == TOKEN_TYPE;
    const Type *described = type_at(module, type);
    return described->kind == TYPE_TARGET && (target_type_properties(module, described) & TARGET_IS_TOKEN_LIKE);
}

bool can_be_placed(Checker *checker, TypeId type, unsigned where)
{
    if (type <= PTR_TYPE || (marks_of(&checker->types, type) & where))
        return true;
    const Type *described = type_at(checker->module, type);
    if (described->kind == TYPE_TARGET)
        return target_type_properties(checker->module, described) & where;
    if (described->kind == TYPE_ARRAY && !can_be_placed(checker, described->element, where))
        return false;
    for (uint32_t i = 0; described->kind == TYPE_STRUCT && i < described->member_count; i++)
        if (!can_be_placed(checker, described->members[i], where))
            return false;
    add_marks(checker, &checker->types, type, where);
    return true;
}

static bool has_zero(const Module *module, const Type *type)
{
    if (type->kind == TYPE_TARGET)
        return target_type_properties(module, type) & TARGET_HAS_ZERO;
    return type->kind == TYPE_POINTER || type->kind == TYPE_TOKEN || type->kind == TYPE_ARRAY ||
           type->kind == TYPE_STRUCT || type->kind == TYPE_X86_AMX;
}

static void verify_elements(const Module *module, const Constant *constant)
{
    TypeId type = constant->type;
    if (constant->kind == CONSTANT_SPLAT)
        require(is_vector_type(module, type) && constant->operand_count == 1, "a splat must be a vector");
    else
        require((is_aggregate_type(module, type) || is_fixed_vector_type(module, type)) &&
                    constant->operand_count == element_count(module, type),
                "a constant has the wrong number of elements for its type");
    for (uint32_t i = 0; i < constant->operand_count; i++)
        require(constant_at(module, constant->operands[i])->type == element_type(module, type, i),
                "element %u of a constant has the wrong type", i);
}

static void verify_global_reference(const Module *module, const Constant *constant)
{
    const Global *global = constant->operand_count == 1 ? as_global(module, constant->operands[0]) : NULL;
    require(global && constant_at(module, global->value)->type == constant->type,
            "blockaddress, dso_local_equivalent and no_cfi take a global, and have its type");
    require(constant->kind != CONSTANT_BLOCK_ADDRESS || global->kind == GLOBAL_FUNCTION,
            "blockaddress takes a function");
    require(constant->kind != CONSTANT_DSO_LOCAL_EQUIVALENT || type_kind(module, global->value_type) == TYPE_FUNCTION,
            "dso_local_equivalent takes a function, or an alias of one");
}

static void verify_ptrauth(const Module *module, const Constant *constant)
{
    const Value *operands = constant->operands;
    require(constant->operand_count == 5, "ptrauth has the wrong number of operands");
    require(is_pointer_type(module, constant->type) && constant_at(module, operands[0])->type == constant->type,
            "ptrauth signs a pointer, and has its type");
    require(is_integer_constant(module, operands[1], I32_TYPE), "the key of ptrauth must be an i32");
    require(is_integer_constant(module, operands[2], I64_TYPE), "the discriminator of ptrauth must be an i64");
    require(is_pointer_type(module, constant_at(module, operands[3])->type),
            "the address discriminator of ptrauth must be a pointer");
    require(is_pointer_type(module, constant_at(module, operands[4])->type) &&
                (as_global(module, operands[4]) || is_zero(module, operands[4])),
            "the deactivation symbol of ptrauth must be a global or null");
}

static void verify_expression(Checker *checker, const Constant *constant)
{
    require(is_constant_expression_opcode(constant->opcode), "%s is not a constant expression in LLVM 22",
            opcode_info[constant->opcode].keyword);
    require(!constant->flags || !is_cast_opcode(constant->opcode), "a constant cast cannot have flags");
    Inst shape = {.opcode = constant->opcode,
                  .flags = constant->flags,
                  .type = constant->type,
                  .detail = constant->detail,
                  .operand_count = constant->operand_count};
    verify_operation(checker, &shape, constant->operands);
}

static unsigned verify_address(const Checker *checker, const Global *global)
{
    const Module *module = checker->module;
    require(!global->is_erased, "%s",
            checker->is_between_passes ? "a global is used after it was erased"
                                       : "an intrinsic can only be called, and at its own type");
    require(!is_linker_list(module, global), "%s is for the linker, and cannot be used",
            global_name(module, global).bytes);
    if (global->kind != GLOBAL_FUNCTION || !global->intrinsic)
        return CONSTANT_IS_PLAIN;
    if (is_known_intrinsic(global->intrinsic)) {
        Text name = global_name(module, global);
        require(intrinsic_has_type(module, global->intrinsic, global->value_type),
                TEXT_FORMAT " does not exist with this type", TEXT_ARGUMENT(name));
        require(is_intrinsic_name_for(module, global->intrinsic, global->value_type, name),
                "the suffixes of " TEXT_FORMAT " do not match its type", TEXT_ARGUMENT(name));
    }
    return CONSTANT_IS_FOR_CALLS;
}

static unsigned verify_new_constant(Checker *checker, const Constant *constant)
{
    const Module *module = checker->module;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        prefetch_table(module, constant_operands(constant), i);
        verify_plain_constant(checker, constant->operands[i]);
    }
    require(constant->kind == CONSTANT_METADATA || is_value_type(module, constant->type),
            "a constant cannot have this type");
    switch (constant->kind) {
    case CONSTANT_INT: require(is_integer_type(module, constant->type), "an integer has another type"); break;
    case CONSTANT_FLOAT: require(is_float_type(constant->type), "a floating-point number has another type"); break;
    case CONSTANT_ZERO: require(has_zero(module, type_at(module, constant->type)), "this type has no zero"); break;
    case CONSTANT_UNDEF:
    case CONSTANT_POISON:
    case CONSTANT_DATA: break;
    case CONSTANT_SPLAT:
    case CONSTANT_AGGREGATE: verify_elements(module, constant); break;
    case CONSTANT_GLOBAL: return verify_address(checker, constant->global);
    case CONSTANT_BLOCK_ADDRESS:
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
    case CONSTANT_NO_CFI: verify_global_reference(module, constant); break;
    case CONSTANT_PTRAUTH: verify_ptrauth(module, constant); break;
    case CONSTANT_EXPRESSION: verify_expression(checker, constant); break;
    case CONSTANT_INLINE_ASM: verify_assembly(module, constant); return CONSTANT_IS_FOR_CALLS;
    case CONSTANT_METADATA: refer_to_node(checker, constant->detail); return CONSTANT_IS_FOR_CALLS;
    }
    return CONSTANT_IS_PLAIN;
}

unsigned verify_constant(Checker *checker, Value constant)
{
    require(is_constant(constant), "a constant is made of something that is not constant");
    uint32_t id = constant & ~CONSTANT_TAG;
    unsigned marks = marks_of(&checker->constants, id);
    if (!marks) {
        marks = verify_new_constant(checker, constant_at(checker->module, constant));
        add_marks(checker, &checker->constants, id, marks);
    }
    return marks;
}

void verify_plain_constant(Checker *checker, Value constant)
{
    if (verify_constant(checker, constant) == CONSTANT_IS_PLAIN)
        return;
    switch (constant_at(checker->module, constant)->kind) {
    case CONSTANT_GLOBAL: reject("an intrinsic has no address: it can only be called");
    case CONSTANT_INLINE_ASM: reject("inline assembly has no address: it can only be called");
    default: reject("only a call can take metadata");
    }
}
