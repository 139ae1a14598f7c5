#include "target/x86/atomic_flags.h"
#include "ir/call.h"
#include "target/x86/instruction.h"

typedef struct {
    const char *prefix;
    RmwOperation operation;
    Opcode opcode;
} Update;

static const Update updates[] = {
    {"llvm.x86.atomic.add.cc.", RMW_ADD, OP_ADD}, {"llvm.x86.atomic.sub.cc.", RMW_SUB, OP_SUB},
    {"llvm.x86.atomic.and.cc.", RMW_AND, OP_AND}, {"llvm.x86.atomic.or.cc.", RMW_OR, OP_OR},
    {"llvm.x86.atomic.xor.cc.", RMW_XOR, OP_XOR},
};

/* Each compares with zero. */
static const Predicate predicates[] = {[CC_E] = ICMP_EQ, [CC_NE] = ICMP_NE, [CC_S] = ICMP_SLT, [CC_NS] = ICMP_SGE};

static const Update *find_update(const Function *function, Value call)
{
    Text name = global_name(function->module, as_global(function->module, callee_of(function, call)));
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        if (text_starts_with(name, text_from(updates[i].prefix)))
            return &updates[i];
    return NULL;
}

Value lower_atomic_flag(Legalizer *legalizer, Value call)
{
    const Update *update = find_update(legalizer->function, call);
    if (!update || call_arguments(legalizer->function, call).count != 3 || value_type(legalizer, call) != I8_TYPE)
        return NO_VALUE;
    Value pointer = input(legalizer, call, 0), value = input(legalizer, call, 1);
    TypeId type = value_type(legalizer, value);
    uint64_t condition;
    if (value_type(legalizer, pointer) != PTR_TYPE || type < I8_TYPE || type > I64_TYPE ||
        !match_int(legalizer->module, input(legalizer, call, 2), &condition) || condition >= COUNT_OF(predicates) ||
        !predicates[condition])
        return NO_VALUE;
    Inst shape = {.opcode = OP_ATOMICRMW, .type = type};
    shape.rmw_operation = update->operation;
    shape.ordering = ORDERING_SEQ_CST;
    shape.alignment = alignment_from_bytes(store_size(legalizer->module, type));
    Value old = build(&legalizer->builder, shape, IDS(pointer, value), NO_IDS);
    Value result = binary(legalizer, update->opcode, old, value);
    return resize(legalizer, compare(legalizer, predicates[condition], result, number_like(legalizer, result, 0)),
                  I8_TYPE, false);
}
