/* The constraints of inline assembly, against its type and against the call. */
#include "ir/verify/checker.h"
#include <ctype.h>

typedef enum { OUTPUT, INPUT, LABEL, CLOBBER } Role;

typedef struct {
    Role role;
    bool is_indirect;
    Text codes;
} Constraint;

static bool take_prefix(Text *text, char prefix)
{
    bool is_there = text->length && text->bytes[0] == prefix;
    *text = text_after(*text, is_there);
    return is_there;
}

static Constraint take_constraint(Text *list)
{
    Text text = take_until(list, ',');
    Role role = take_prefix(&text, '~')   ? CLOBBER
                : take_prefix(&text, '=') ? OUTPUT
                : take_prefix(&text, '!') ? LABEL
                                          : INPUT;
    require(role != CLOBBER || text_starts_with(text, TEXT("{")), "a clobber must name a register in braces");
    bool is_indirect = take_prefix(&text, '*');
    bool is_early_clobber = role == OUTPUT && take_prefix(&text, '&');
    if (take_prefix(&text, '%') && role == OUTPUT && !is_early_clobber)
        take_prefix(&text, '&');
    require(text.length && !memchr("&%#*", text.bytes[0], 4), "a constraint of inline assembly is malformed");
    return (Constraint){role, is_indirect, text};
}

static bool takes_argument(Constraint constraint)
{
    return constraint.role == INPUT || (constraint.role == OUTPUT && constraint.is_indirect);
}

/* A number ties an input to one of the outputs, which come first. */
static void verify_codes(Constraint constraint, uint32_t output_count)
{
    for (Text codes = constraint.codes; codes.length;) {
        size_t length = 1;
        if (codes.bytes[0] == '{') {
            const char *end = memchr(codes.bytes, '}', codes.length);
            require(end, "the name of a register lacks its closing brace");
            length += (size_t)(end - codes.bytes);
        } else if (codes.bytes[0] == '^') {
            length = 3;
        } else if (codes.bytes[0] == '@' && codes.length > 1 && isdigit((unsigned char)codes.bytes[1])) {
            length = 2 + (size_t)(codes.bytes[1] - '0');
        } else if (isdigit((unsigned char)codes.bytes[0])) {
            uint64_t tied = 0;
            for (length = 0; length < codes.length && isdigit((unsigned char)codes.bytes[length]); length++)
                tied = min_unsigned(tied * 10 + (uint64_t)(codes.bytes[length] - '0'), UINT32_MAX);
            require(constraint.role == INPUT && tied < output_count, "only an input can be tied, and to an output");
        }
        require(length <= codes.length, "a constraint of inline assembly is cut short");
        codes = text_after(codes, length);
    }
}

void verify_assembly(const Module *module, const Constant *assembly)
{
    require(assembly->detail && type_kind(module, assembly->detail) == TYPE_FUNCTION &&
                !type_at(module, assembly->detail)->is_vararg,
            "inline assembly needs a function type with fixed parameters");
    Text list = string_text(module, assembly->constraints);
    require(!list.length || list.bytes[list.length - 1] != ',', "the constraints of inline assembly end in a comma");
    uint32_t counts[CLOBBER + 1] = {0}, argument_count = 0, result_count = 0;
    while (list.length) {
        Constraint constraint = take_constraint(&list);
        verify_codes(constraint, counts[OUTPUT]);
        require(constraint.role == CLOBBER || !counts[CLOBBER], "clobbers must come last among the constraints");
        require(constraint.role != OUTPUT || counts[INPUT] + counts[LABEL] == 0,
                "outputs must come first among the constraints");
        counts[constraint.role]++;
        argument_count += takes_argument(constraint);
        result_count += constraint.role == OUTPUT && !constraint.is_indirect;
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
        Constraint constraint = take_constraint(&list);
        label_count += constraint.role == LABEL;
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
