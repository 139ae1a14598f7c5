/* The constraints of inline assembly, against its type and against the call. */
#include "ir/asm_constraint.h"
#include "ir/verify/checker.h"

/* A number ties an input to one of the outputs, which come first. */
static void verify_codes(AsmConstraint constraint, uint32_t output_count)
{
    Text codes = constraint.codes;
    require(constraint.role != ASM_CLOBBER || text_starts_with(codes, TEXT("{")),
            "a clobber must name a register in braces");
    require(codes.length && !memchr("&%#*", codes.bytes[0], 4), "a constraint of inline assembly is malformed");
    while (codes.length) {
        Text code = take_asm_code(&codes);
        require(code.length || code.bytes[0] != '{', "the name of a register lacks its closing brace");
        require(code.length, "a constraint of inline assembly is cut short");
        uint32_t tied;
        if (is_tie(code, &tied))
            require(constraint.role == ASM_INPUT && tied < output_count, "only an input can be tied, and to an output");
    }
}

void verify_assembly(const Module *module, const Constant *assembly)
{
    require(assembly->detail && type_kind(module, assembly->detail) == TYPE_FUNCTION &&
                !type_at(module, assembly->detail)->is_vararg,
            "inline assembly needs a function type with fixed parameters");
    Text list = string_text(module, assembly->constraints);
    require(!list.length || list.bytes[list.length - 1] != ',', "the constraints of inline assembly end in a comma");
    uint32_t counts[ASM_CLOBBER + 1] = {0}, argument_count = 0, result_count = 0;
    while (list.length) {
        AsmConstraint constraint = take_asm_constraint(&list);
        verify_codes(constraint, counts[ASM_OUTPUT]);
        require(constraint.role == ASM_CLOBBER || !counts[ASM_CLOBBER],
                "clobbers must come last among the constraints");
        require(constraint.role != ASM_OUTPUT || counts[ASM_INPUT] + counts[ASM_LABEL] == 0,
                "outputs must come first among the constraints");
        counts[constraint.role]++;
        argument_count += takes_argument(constraint);
        result_count += constraint.role == ASM_OUTPUT && !constraint.is_indirect;
    }
    const Type *type = type_at(module, assembly->detail), *result = type_at(module, type->result);
    require(argument_count == type->member_count, "inline assembly needs one parameter for each input");
    require(result_count == 0   ? result->kind == TYPE_VOID
            : result_count == 1 ? result->kind != TYPE_STRUCT
                                : result->kind == TYPE_STRUCT && result->member_count == result_count,
            "inline assembly needs one result for each output");
}

void verify_assembly_call(Checker *checker, Value call, const Constant *assembly)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    const Signature *signature = signature_of(function, call);
    require(signature->type == assembly->detail, "inline assembly must be called at its own type");
    uint32_t argument = 0, label_count = 0;
    for (Text list = string_text(module, assembly->constraints); list.length;) {
        AsmConstraint constraint = take_asm_constraint(&list);
        label_count += constraint.role == ASM_LABEL;
        if (takes_argument(constraint))
            require(list_has(module, signature->attributes, (AttributePlace)argument++, ATTR_ELEMENTTYPE) ==
                        constraint.is_indirect,
                    "an operand of inline assembly has elementtype exactly if its constraint is indirect");
    }
    bool is_callbr = opcode_of(function, call) == OP_CALLBR;
    require(label_count == (is_callbr ? targets_of(function, call).count - 1 : 0),
            "inline assembly needs one label constraint for each indirect target of a callbr");
    require(!is_callbr || !(assembly->flags & ASM_UNWIND), "the assembly of a callbr cannot unwind");
}
