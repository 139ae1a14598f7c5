/* Exception handling: which edges may enter a pad, and how funclets nest and unwind. */
#include "ir/verify/checker.h"

/* As a parent, `none`; as a destination, the caller. No instruction has this id. */
#define OUTSIDE UINT32_MAX

typedef struct {
    Checker *checker;
    Function *function;
    Value *parents, *destinations; /* By pad. A destination is NO_VALUE until some edge leaves the pad. */
    TypeId exception_type;
} Pads;

static bool is_funclet(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_CATCHPAD || opcode_of(function, value) == OP_CLEANUPPAD;
}

static Value parent_operand(const Function *function, Value pad)
{
    return operand(function, pad, inst_at(function, pad)->operand_count - 1);
}

static BlockId unwind_target(const Function *function, Value terminator)
{
    const Inst *inst = inst_at(function, terminator);
    bool can_unwind = inst->opcode == OP_INVOKE || inst->opcode == OP_CLEANUPRET ||
                      (inst->opcode == OP_CATCHSWITCH && (inst->flags & FLAG_HAS_UNWIND_TARGET));
    IdSpan targets = can_unwind ? targets_of(function, terminator) : NO_IDS;
    return targets.count ? targets.items[targets.count - 1] : NO_BLOCK;
}

static void verify_pad_place(const Function *function, Value pad)
{
    BlockId block = block_of(function, pad);
    Opcode opcode = opcode_of(function, pad);
    require(function->global->personality, "a function with a pad needs a personality");
    require(first_non_phi(function, block) == pad, "a pad must come first in its block, after any phis");
    require(block != function->entry, "a pad cannot be in the entry block");
    IdSpan predecessors = predecessors_of(function, block);
    for_each (predecessor, &predecessors) {
        Value edge = terminator_of(function, *predecessor);
        bool is_invoke = opcode_of(function, edge) == OP_INVOKE, unwinds_here = unwind_target(function, edge) == block;
        if (opcode == OP_CATCHPAD)
            require(edge == parent_operand(function, pad) && !unwinds_here,
                    "a catchpad can only be entered as a handler of its catchswitch");
        else
            require(unwinds_here &&
                        (is_invoke ? targets_of(function, edge).items[0] != block : opcode != OP_LANDINGPAD),
                    "%s",
                    opcode == OP_LANDINGPAD ? "a landingpad can only be entered by an invoke that unwinds"
                                            : "a pad can only be entered by unwinding");
    }
}

static void verify_exception_type(Pads *pads, TypeId type)
{
    require(!pads->exception_type || pads->exception_type == type,
            "all landingpads and resumes of a function must have one type");
    pads->exception_type = type;
}

static void verify_landingpad(Pads *pads, Value pad)
{
    const Function *function = pads->function;
    const Module *module = function->module;
    verify_pad_place(function, pad);
    verify_exception_type(pads, type_of(function, pad));
    IdSpan clauses = operands_of(function, pad);
    require(clauses.count || (inst_at(function, pad)->flags & FLAG_CLEANUP), "a landingpad needs a clause or cleanup");
    for_each (clause, &clauses) {
        TypeId type = type_of(function, *clause);
        require(is_constant(*clause), "the clauses of a landingpad must be constants");
        if (type_kind(module, type) == TYPE_ARRAY)
            require(is_constant_kind(module, *clause, CONSTANT_AGGREGATE) || is_zero(module, *clause),
                    "a filter must be an array of constants");
        else
            require(is_pointer_type(module, type), "a catch clause must be a pointer");
    }
}

static void verify_funclet_uses(Function *function, Value pad)
{
    for_each_use (use, function, pad) {
        Opcode user = opcode_of(function, user_of(function, use));
        require((user >= OP_CATCHSWITCH && user <= OP_CALL) || user == OP_CLEANUPPAD || user == OP_AS_METADATA,
                "a funclet's token is only for calls, returns from it and pads within it");
    }
}

static void verify_funclet_pad(Pads *pads, Value pad)
{
    Function *function = pads->function;
    Opcode opcode = opcode_of(function, pad);
    Value parent = parent_operand(function, pad);
    if (opcode == OP_CATCHPAD)
        require(opcode_of(function, parent) == OP_CATCHSWITCH, "a catchpad must be within a catchswitch");
    else
        require(is_funclet(function, parent) ||
                    (type_of(function, parent) == TOKEN_TYPE && is_zero(function->module, parent)),
                "%s must be within a catchpad, a cleanuppad or none", opcode_info[opcode].keyword);
    verify_pad_place(function, pad);
    if (!pads->parents) {
        pads->parents = arena_zeroed(pads->checker->scratch, function->value_count, sizeof(Value));
        pads->destinations = arena_zeroed(pads->checker->scratch, function->value_count, sizeof(Value));
    }
    pads->parents[pad] = is_constant(parent) ? OUTSIDE : parent;
    if (opcode != OP_CATCHSWITCH) {
        verify_funclet_uses(function, pad);
        return;
    }
    IdSpan handlers = targets_of(function, pad);
    handlers.count -= unwind_target(function, pad) != NO_BLOCK;
    for_each (handler, &handlers)
        require(opcode_of(function, first_non_phi(function, *handler)) == OP_CATCHPAD,
                "the handlers of a catchswitch must be catchpads");
}

static void verify_locally(Pads *pads, Value inst)
{
    const Function *function = pads->function;
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_LANDINGPAD) {
        verify_landingpad(pads, inst);
    } else if (opcode_has(opcode, TRAIT_PAD)) {
        verify_funclet_pad(pads, inst);
    } else if (opcode == OP_RESUME) {
        require(function->global->personality, "a function with resume needs a personality");
        verify_exception_type(pads, type_of(function, operand(function, inst, 0)));
    } else if (opcode == OP_CATCHRET || opcode == OP_CLEANUPRET) {
        Opcode left = opcode == OP_CATCHRET ? OP_CATCHPAD : OP_CLEANUPPAD;
        require(opcode_of(function, operand(function, inst, 0)) == left, "%s must leave a %s",
                opcode_info[opcode].keyword, opcode_info[left].keyword);
    }
    BlockId target = unwind_target(function, inst);
    require(!target || is_pad_block(function, target), "%s must unwind to a pad", opcode_info[opcode].keyword);
}

/* Whether following `next` from some pad leads round in a circle. Each pad is walked once. */
static bool has_cycle(const Pads *pads, const Value *next)
{
    Value *walk_of = arena_zeroed(pads->checker->scratch, pads->function->value_count, sizeof(Value));
    for_each (start, &pads->checker->deferred) {
        Value pad = pads->checker->inst = *start;
        for (; pad && pad != OUTSIDE && !walk_of[pad]; pad = next[pad])
            walk_of[pad] = *start;
        if (pad && pad != OUTSIDE && walk_of[pad] == *start)
            return true;
    }
    return false;
}

/* Follows one unwind edge out of `pad` and out of each pad around it, up to the one that holds the destination. */
static void leave_pads(const Pads *pads, Value pad, Value destination)
{
    Value stop = destination == OUTSIDE || !pads->parents[destination] ? OUTSIDE : pads->parents[destination];
    for (; pad != stop; pad = pads->parents[pad]) {
        require(pad != OUTSIDE, "an unwind edge can enter only one pad");
        require(pad != destination, "a pad cannot handle an exception from within itself");
        if (pads->destinations[pad]) {
            require(pads->destinations[pad] == destination, "all edges that unwind out of a pad must go to one place");
            return;
        }
        pads->destinations[pad] = destination;
    }
}

static Value destination_of(const Function *function, Value terminator)
{
    BlockId target = unwind_target(function, terminator);
    return target ? first_non_phi(function, target) : OUTSIDE;
}

/* The runtime's entry points behind these intrinsics are real calls, which a funclet must know of. */
static bool becomes_a_call(const Module *module, const Global *intrinsic)
{
    Text name = global_name(module, intrinsic);
    return text_starts_with(name, TEXT("llvm.objc.")) && !text_starts_with(name, TEXT("llvm.objc.clang.")) &&
           !text_starts_with(name, TEXT("llvm.objc.arc."));
}

static void verify_unwind_edge(const Pads *pads, Value inst)
{
    const Function *function = pads->function;
    Opcode opcode = opcode_of(function, inst);
    Value destination = destination_of(function, inst);
    if (opcode == OP_CLEANUPRET) {
        Value pad = operand(function, inst, 0);
        require(destination == OUTSIDE || pads->parents[destination] != pad, "a cleanupret must leave its cleanuppad");
        leave_pads(pads, pad, destination);
    } else if (opcode == OP_CATCHSWITCH && destination != OUTSIDE) {
        require(destination != inst && pads->parents[destination] != inst, "a catchswitch cannot unwind into itself");
        leave_pads(pads, pads->parents[inst], destination);
    } else if (opcode == OP_INVOKE) {
        const Global *callee = called_function(function, inst);
        IdSpan funclet;
        if (find_bundle(function, inst, BUNDLE_FUNCLET, &funclet))
            leave_pads(pads, funclet.items[0], destination);
        else if (!callee || !callee->intrinsic || !call_has(function, inst, FUNCTION_PLACE, ATTR_NOUNWIND))
            leave_pads(pads, OUTSIDE, destination);
    }
}

static BitSet blocks_in_funclets(const Pads *pads)
{
    const Function *function = pads->function;
    Arena *scratch = pads->checker->scratch;
    BitSet inside = bitset_new(scratch, function->block_count);
    IdVec pending = {0};
    for_each (inst, &pads->checker->deferred)
        if (is_funclet(function, *inst) && bitset_add(&inside, block_of(function, *inst)))
            vec_push(scratch, &pending, block_of(function, *inst));
    while (pending.count) {
        Value last = terminator_of(function, vec_pop(&pending));
        if (opcode_of(function, last) == OP_CATCHRET &&
            pads->parents[pads->parents[operand(function, last, 0)]] == OUTSIDE)
            continue;
        IdSpan successors = targets_of(function, last);
        for_each (successor, &successors)
            if (!is_pad_block(function, *successor) && bitset_add(&inside, *successor))
                vec_push(scratch, &pending, *successor);
    }
    return inside;
}

static void verify_funclets(const Pads *pads)
{
    Checker *checker = pads->checker;
    const Function *function = pads->function;
    require(!has_cycle(pads, pads->parents), "a pad cannot be within itself");
    for_each (inst, &checker->deferred)
        if (opcode_of(function, *inst) == OP_CATCHSWITCH)
            pads->destinations[*inst] = destination_of(function, *inst);
    BitSet inside = blocks_in_funclets(pads);
    for_each (inst, &checker->deferred) {
        checker->inst = *inst;
        verify_unwind_edge(pads, *inst);
        const Global *callee = is_call(function, *inst) ? called_function(function, *inst) : NULL;
        IdSpan unused;
        if (callee && becomes_a_call(function->module, callee) && bitset_contains(&inside, block_of(function, *inst)))
            require(find_bundle(function, *inst, BUNDLE_FUNCLET, &unused), "this call needs a funclet bundle");
    }
    require(!has_cycle(pads, pads->destinations), "pads cannot handle each other's exceptions");
}

void verify_exception_handling(Checker *checker)
{
    Pads pads = {.checker = checker, .function = checker->function};
    for_each (inst, &checker->deferred) {
        checker->inst = *inst;
        if (opcode_of(pads.function, *inst) != OP_CALL)
            verify_locally(&pads, *inst);
    }
    if (pads.parents)
        verify_funclets(&pads);
}
