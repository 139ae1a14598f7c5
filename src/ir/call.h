/* Calls, invokes and callbrs. Attributes are looked up on the call, then on its callee. */
#pragma once
#include "ir/function.h"

typedef struct {
    StringId tag;
    uint32_t operand_count;
} Bundle;

/* All of a call but its operands. Interned. */
typedef struct {
    TypeId type; /* The function type that the call is made at. */
    AttributeListId attributes;
    uint32_t calling_convention;
    uint32_t bundle_operand_count; /* Filled in by intern_signature. */
    uint32_t bundle_count;
    Bundle bundles[];
} Signature;

SignatureId intern_signature(Module *module, Signature head, const Bundle *bundles);

static inline const Signature *signature_at(const Module *module, SignatureId signature)
{
    return interned(&module->signatures, signature);
}

static inline const Signature *signature_of(const Function *function, Value call)
{
    return signature_at(function->module, inst_at(function, call)->signature);
}

static inline bool is_call(const Function *function, Value value)
{
    return is_call_opcode(opcode_of(function, value));
}

static inline Value callee_of(const Function *function, Value call)
{
    return operand(function, call, inst_at(function, call)->operand_count - 1);
}

static inline IdSpan call_arguments(const Function *function, Value call)
{
    IdSpan operands = operands_of(function, call);
    return (IdSpan){operands.items, operands.count - 1 - signature_of(function, call)->bundle_operand_count};
}

/* The function that is called directly and at its own type, or NULL. */
static inline Global *called_function(const Function *function, Value call)
{
    Global *callee = as_global(function->module, callee_of(function, call));
    return callee && callee->kind == GLOBAL_FUNCTION && callee->value_type == signature_of(function, call)->type
               ? callee
               : NULL;
}

/* Takes any Value. An `invoke` of an intrinsic does not count. */
static inline Intrinsic intrinsic_of(const Function *function, Value value)
{
    if (opcode_of(function, value) != OP_CALL)
        return NOT_INTRINSIC;
    const Global *callee = as_global(function->module, callee_of(function, value));
    return callee ? callee->intrinsic : NOT_INTRINSIC;
}

/* Unlike intrinsic_of, this counts an invoke. */
static inline Intrinsic called_intrinsic(const Function *function, Value inst)
{
    const Global *callee = is_call(function, inst) ? called_function(function, inst) : NULL;
    return callee ? callee->intrinsic : NOT_INTRINSIC;
}

static inline bool is_lifetime_marker(const Function *function, Value value)
{
    Intrinsic intrinsic = intrinsic_of(function, value);
    return intrinsic == INTRINSIC_LIFETIME_START || intrinsic == INTRINSIC_LIFETIME_END;
}

/* The type of a function that takes exactly these arguments. */
TypeId type_of_call(const Function *function, TypeId result, IdSpan arguments);

bool call_has(const Function *function, Value call, AttributePlace place, AttributeKind kind);
uint64_t call_attribute(const Function *function, Value call, AttributePlace place, AttributeKind kind,
                        uint64_t if_absent);
void set_call_attributes(Function *function, Value call, AttributeListId attributes);

/* The argument marked `returned`, if it has the call's type; otherwise NO_VALUE. */
Value returned_argument(const Function *function, Value call);

/* Whether the call has that bundle, and if so its operands. */
bool find_bundle(const Function *function, Value call, StringId tag, IdSpan *operands);

/* What the call may do to memory, with its bundles taken into account. */
MemoryEffects call_effects(const Function *function, Value call);

/* What it may do through one operand; and the `captures` payload for that operand. */
Access call_operand_access(const Function *function, Value call, uint32_t index);
uint32_t call_operand_captures(const Function *function, Value call, uint32_t index);
