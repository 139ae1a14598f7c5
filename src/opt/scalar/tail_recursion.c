/* `tailcallelim`: marks tail calls, and turns those of a function to itself into a loop. What the function would still
 * have done with the result is gathered in an accumulator, and done to the value that it returns in the end. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/float_class.h"
#include "analysis/pointers.h"
#include "opt/cfg/reroute.h"
#include "opt/cfg/terminators.h"
#include "opt/rewrite.h"
#include "opt/scalar/tail_marks.h"

enum { MOST_TRAILING_INSTRUCTIONS = 16 };

typedef struct {
    Value call;
    Opcode opcode; /* That joins the result with `other`; OP_SELECT to return `other` instead; OP_ERASED for neither. */
    Value joiner, other;
} Recursion;

typedef struct {
    Pass *pass;
    Function *function;
    Vec(Recursion) sites;
    Map returned_values; /* For look_up_phi. */
    Opcode opcode;       /* Of all the sites that have one. */
    Flags flags;
    BlockId header;
    Value accumulator, is_decided; /* Phis. The second, for OP_SELECT, says that the first holds the result. */
} Eliminator;

static Value find_last_recursion(const Function *function, BlockId block)
{
    uint32_t room = work_limit(function->module, MOST_TRAILING_INSTRUCTIONS);
    for_each_inst_reverse (inst, function, block) {
        if (opcode_of(function, inst) == OP_CALL && called_function(function, inst) == function->global)
            return inst;
        if (room-- == 0)
            break;
    }
    return NO_VALUE;
}

static bool can_accumulate(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_FADD || opcode == OP_FMUL)
        return has_flags(function, inst, FLAG_REASSOC | FLAG_NSZ);
    return opcode == OP_ADD || opcode == OP_MUL || (opcode >= OP_AND && opcode <= OP_XOR);
}

static bool can_run_before(const Function *function, Value inst, Value call)
{
    return intrinsic_of(function, inst) == INTRINSIC_LIFETIME_END ||
           (is_speculatable(function, inst) && !(may_read_memory(function, inst) && may_write_memory(function, call)));
}

static bool match_recursion(Eliminator *eliminator, BlockId block, Recursion *site)
{
    const Function *function = eliminator->function;
    Value exit = find_return(function, block), call = exit ? find_last_recursion(function, block) : NO_VALUE;
    if (!call || inst_at(function, call)->tail_kind != TAIL_MAY || signature_of(function, call)->bundle_count ||
        signature_of(function, call)->calling_convention != function->global->calling_convention)
        return false;
    Value result = inst_at(function, exit)->operand_count ? operand(function, exit, 0) : NO_VALUE;
    if (opcode_of(function, result) == OP_PHI && block_of(function, result) == jump_target(function, block))
        result = look_up_phi(eliminator->pass, &eliminator->returned_values, result, block);
    *site = (Recursion){call, OP_ERASED, NO_VALUE, NO_VALUE};
    if (result && use_count(function, call) == 0) {
        *site = (Recursion){call, OP_SELECT, NO_VALUE, result};
    } else if (result && result != call) {
        if (!can_accumulate(function, result) || !has_one_use(function, result) ||
            !span_contains(operands_of(function, result), call))
            return false;
        *site = (Recursion){call, opcode_of(function, result), result,
                            operand(function, result, operand(function, result, 0) == call)};
    }
    for (Value inst = next_inst(function, call); inst != terminator_of(function, block);
         inst = next_inst(function, inst))
        if (!can_run_before(function, inst, call))
            return false;
    return use_count(function, call) <= 1;
}

/* One frame must do for all the calls. */
static bool can_reuse_frame(const Function *function)
{
    static const AttributeKind in_frame[] = {ATTR_BYVAL, ATTR_INALLOCA, ATTR_PREALLOCATED, ATTR_SWIFTERROR};
    const Module *module = function->module;
    if (type_at(module, function->global->value_type)->is_vararg || is_interposable(module, function->global) ||
        has_function_attribute(module, function->global, ATTR_CONVERGENT) ||
        has_function_attribute(module, function->global, ATTR_PRESPLITCOROUTINE))
        return false;
    for (Value argument = argument_at(0); is_argument(function, argument); argument++)
        for (size_t i = 0; i < COUNT_OF(in_frame); i++)
            if (argument_has(function, argument, in_frame[i]))
                return false;
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            Intrinsic intrinsic = intrinsic_of(function, inst);
            if ((opcode_of(function, inst) == OP_ALLOCA && !is_static_alloca(function, inst)) ||
                (opcode_of(function, inst) == OP_CALL && inst_at(function, inst)->tail_kind == TAIL_MUST) ||
                intrinsic == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE || intrinsic == INTRINSIC_LOCALESCAPE ||
                intrinsic == INTRINSIC_GCROOT)
                return false;
        }
    }
    return true;
}

/* The old entry becomes the header of the loop, and leaves its allocas in a new one. */
static void open_loop(Eliminator *eliminator)
{
    Function *function = eliminator->function;
    BlockId header = eliminator->header = function->entry;
    StringId name = block_at(function, header)->name;
    Builder builder = plain_builder(function, NO_VALUE);
    position_at_end(&builder, add_block(function, header, name));
    move_block(function, builder.block, NO_BLOCK);
    block_at(function, header)->name = name ? intern_string(function->module, TEXT("tailrecurse")) : NO_STRING;
    for_each_inst_safe (inst, function, header)
        if (opcode_of(function, inst) == OP_ALLOCA)
            move_to_end(function, inst, builder.block);
    build_jump(&builder, header);
}

static Value add_header_phi(const Eliminator *eliminator, TypeId type, StringId name)
{
    return add_phi(eliminator->function, eliminator->header, type,
                   derived_name(eliminator->function->module, name, ".tr"));
}

static void carry_argument(const Eliminator *eliminator, Value argument)
{
    Function *function = eliminator->function;
    bool varies = false;
    for_each (site, &eliminator->sites)
        varies |= operand(function, site->call, argument_index(argument)) != argument;
    if (!varies)
        return;
    Value phi = add_header_phi(eliminator, type_of(function, argument), name_of(function, argument));
    replace_all_uses(function, argument, phi);
    add_phi_entry(function, phi, argument, function->entry);
    for_each (site, &eliminator->sites) {
        add_phi_entry(function, phi, operand(function, site->call, argument_index(argument)),
                      block_of(function, site->call));
        site->other = site->other == argument ? phi : site->other;
    }
}

static Value identity_of(Module *module, Opcode opcode, TypeId type)
{
    switch (opcode) {
    case OP_SELECT: return poison_constant(module, type);
    case OP_MUL: return int_constant(module, type, 1);
    case OP_AND: return signed_constant(module, type, -1);
    case OP_FMUL: return real_constant(module, type, real_from_double(float_format(module, type), 1));
    default: return zero_constant(module, type);
    }
}

static Value build_accumulated(const Eliminator *eliminator, Value before, Value value)
{
    Builder builder = plain_builder(eliminator->function, before);
    if (eliminator->is_decided)
        return build_select(&builder, eliminator->is_decided, eliminator->accumulator, value);
    return build_binary(&builder, eliminator->opcode, eliminator->flags, eliminator->accumulator, value);
}

static void carry_result(Eliminator *eliminator)
{
    Function *function = eliminator->function;
    TypeId type = result_type(function);
    StringId name =
        block_at(function, function->entry)->name ? intern_string(function->module, TEXT("accumulator")) : NO_STRING;
    eliminator->accumulator = add_header_phi(eliminator, type, name);
    add_phi_entry(function, eliminator->accumulator, identity_of(function->module, eliminator->opcode, type),
                  function->entry);
    if (eliminator->opcode == OP_SELECT) {
        eliminator->is_decided = add_header_phi(eliminator, I1_TYPE, NO_STRING);
        add_phi_entry(function, eliminator->is_decided, FALSE_VALUE, function->entry);
    }
    for_each (site, &eliminator->sites) {
        BlockId block = block_of(function, site->call);
        Value next = site->other ? build_accumulated(eliminator, terminator_of(function, block), site->other)
                                 : eliminator->accumulator;
        add_phi_entry(function, eliminator->accumulator, next, block);
        if (eliminator->is_decided)
            add_phi_entry(function, eliminator->is_decided, site->other ? TRUE_VALUE : eliminator->is_decided, block);
    }
}

static void close_site(const Eliminator *eliminator, const Recursion *site, Rerouting *rerouting)
{
    Function *function = eliminator->function;
    BlockId block = block_of(function, site->call);
    Value last = terminator_of(function, block);
    if (wants_remarks(eliminator->pass, REMARK_DONE))
        remark(eliminator->pass, REMARK_DONE, site->call, "turned tail recursion into a loop");
    for (Value inst = next_inst(function, site->call); inst != last; inst = next_inst(function, inst))
        if (!is_lifetime_marker(function, inst))
            prepare_to_speculate(function, inst);
    reroute_from(rerouting, block);
    Builder builder = plain_builder(function, site->call);
    erase_inst(function, last);
    position_at_end(&builder, block);
    build_jump(&builder, eliminator->header);
    /* Any use that is left is on the old edge, or in a returning block that nothing reaches now. */
    IdSpan replaced = IDS(site->joiner, site->call);
    for_each (inst, &replaced) {
        if (*inst && use_count(function, *inst))
            replace_all_uses(function, *inst, poison_constant(function->module, type_of(function, *inst)));
        if (*inst)
            erase_inst(function, *inst);
    }
}

static void find_sites(Eliminator *eliminator)
{
    const Function *function = eliminator->function;
    Recursion site;
    for_each_block (block, function) {
        if (!match_recursion(eliminator, block, &site) ||
            (site.other && eliminator->opcode != OP_ERASED && eliminator->opcode != site.opcode))
            continue;
        vec_push(eliminator->pass->scratch, &eliminator->sites, site);
        if (site.other)
            eliminator->opcode = site.opcode;
        if (site.joiner)
            eliminator->flags &= inst_at(function, site.joiner)->flags;
    }
}

static bool eliminate_recursion(Pass *pass)
{
    Function *function = pass->function;
    Eliminator eliminator = {pass, function, .opcode = OP_ERASED, .flags = FAST_MATH_FLAGS & ~POISON_FLAGS};
    find_sites(&eliminator);
    if (!eliminator.sites.count || !can_reuse_frame(function))
        return false;
    open_loop(&eliminator);
    for (uint32_t i = function->argument_count; i-- > 0;)
        carry_argument(&eliminator, argument_at(i));
    if (eliminator.opcode != OP_ERASED)
        carry_result(&eliminator);
    Rerouting rerouting = {.function = function, .arena = pass->scratch};
    for_each (site, &eliminator.sites)
        close_site(&eliminator, site, &rerouting);
    repair_phis(&rerouting);
    remove_unreachable_blocks(function, pass->scratch);
    for_each_block (block, function) {
        Value last = terminator_of(function, block);
        if (eliminator.accumulator && opcode_of(function, last) == OP_RET)
            set_operand(function, last, 0, build_accumulated(&eliminator, last, operand(function, last, 0)));
    }
    remove_lone_phis(function);
    return true;
}

bool run_tail_call_elimination(Pass *pass)
{
    AttributeSetId attributes = attributes_at(pass->module, pass->function->global->attributes, FUNCTION_PLACE);
    if (text_is(string_attribute(pass->module, attributes, TEXT("disable-tail-calls")), "true"))
        return false;
    bool changed = mark_tail_calls(pass);
    return eliminate_recursion(pass) || changed;
}
