/* One scan, in dominator order, lists the accesses to allocas. An alloca can be promoted if those account for all its
 * uses, so no use index is needed. Phis are first only planned, and made when something that stays turns out to use
 * them, which prunes them without computing liveness. */
#include "opt/memory/promote.h"
#include "analysis/frontiers.h"
#include "analysis/known_bits.h"
#include "opt/memory/declares.h"

enum { MAX_PHI_SIMPLIFYING_ROUNDS = 4 };

/* With this bit, a Value is the index of a planned phi. */
#define PLANNED_TAG 0x40000000u

typedef struct {
    Value alloca;
    TypeId type;
    uint32_t use_count; /* Of the uses that are understood. */
    bool is_rejected;
    bool is_read_across_blocks;
    bool starts_with_read;
    BlockId first_block, last_read_block, last_write_block;
    uint32_t last_write_site;
    uint32_t definition; /* The latest, while renaming. */
    StringId phi_name;
} Variable;

typedef enum { STEP_READ, STEP_WRITE, STEP_BIRTH, STEP_DEATH } StepKind;

typedef struct {
    Value inst;
    uint32_t variable : 30, kind : 2;
} Step;

typedef struct {
    BlockId block;
    uint32_t previous;
} WriteSite;

typedef struct {
    Value value;
    uint32_t scope_end; /* The last place in the preorder where it holds. */
    uint32_t previous;
} Definition;

typedef struct {
    uint32_t variable : 31;
    bool is_needed : 1;
    BlockId block;
    Value replacement; /* Another value, once it proves trivial; or the real phi. */
    Value *entries;
} PlannedPhi;

typedef struct {
    uint32_t first_phi, phi_count;
    uint32_t edge_count;
    BlockId *edges; /* Where its phis' entries come from, in the order of arrival. */
} Join;

#define for_each_planned_phi(index, join) \
    for (uint32_t index = (join)->first_phi; index < (join)->first_phi + (join)->phi_count; index++)

typedef struct {
    Function *function;
    Arena *scratch;
    const DominatorTree *tree;
    uint32_t *variable_of; /* By Value. */
    Value *loaded;         /* By Value: what a promoted load gives. */
    Vec(Variable) variables;
    Vec(Step) steps;
    uint32_t *step_ends; /* By place in the preorder. Unreachable code follows the last. */
    Vec(WriteSite) write_sites;
    IdVec assumes;
    Vec(Definition) definitions;
    PlannedPhi *phis;
    uint32_t phi_count;
    Join *joins;  /* By block, if any phi is planned. */
    IdVec needed; /* The planned phis that something uses. */
    Declares declares;
} Promoter;

bool is_assumed_about(const Function *function, Value user, uint32_t index)
{
    return index > 0 && intrinsic_of(function, user) == INTRINSIC_ASSUME;
}

void drop_assumed_bundles(Function *function, Value assume)
{
    if (operand(function, assume, 0) == TRUE_VALUE) {
        erase_inst(function, assume);
        return;
    }
    Signature bare = *signature_of(function, assume);
    bare.bundle_count = 0;
    set_operands(function, assume, IDS(operand(function, assume, 0), callee_of(function, assume)), NO_IDS);
    inst_at(function, assume)->signature = intern_signature(function->module, bare, NULL);
}

/* ---- Finding the variables ---- */

/* With a use index, most allocas that must stay are seen to at their first use, and the scan may be saved. */
static bool may_be_promotable(Function *function, Value alloca)
{
    if (!function->use_links)
        return true;
    for_each_use (use, function, alloca) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        if (opcode != OP_LOAD && opcode != OP_STORE && !is_lifetime_marker(function, user) &&
            !is_assumed_about(function, user, operand_index(function, use)))
            return false;
    }
    return true;
}

static bool list_allocas(Promoter *promoter)
{
    Function *function = promoter->function;
    for_each_inst (inst, function, function->entry) {
        if (opcode_of(function, inst) != OP_ALLOCA || !may_be_promotable(function, inst))
            continue;
        if (!promoter->variable_of) {
            promoter->variable_of = arena_zeroed(promoter->scratch, function->value_count, sizeof(uint32_t));
            vec_reserve(promoter->scratch, &promoter->variables, 32);
            vec_cover(promoter->scratch, &promoter->variables, 1);
        }
        promoter->variable_of[inst] = promoter->variables.count;
        vec_push(promoter->scratch, &promoter->variables, (Variable){.alloca = inst});
    }
    return promoter->variable_of;
}

static inline uint32_t variable_at(const Promoter *promoter, Value pointer)
{
    return is_constant(pointer) ? 0 : promoter->variable_of[pointer];
}

static inline void note_step(Promoter *promoter, Value inst, uint32_t index, StepKind kind, BlockId block)
{
    Variable *variable = &promoter->variables.items[index];
    promoter->steps.items[promoter->steps.count++] = (Step){inst, index, kind};
    variable->use_count++;
    if (kind == STEP_DEATH || !block)
        return;
    if (!variable->first_block) {
        variable->first_block = block;
        variable->starts_with_read = kind == STEP_READ;
    }
    if (variable->last_write_block == block)
        return;
    if (kind == STEP_READ) {
        variable->is_read_across_blocks = true;
        variable->last_read_block = block;
        return;
    }
    promoter->write_sites.items[promoter->write_sites.count] = (WriteSite){block, variable->last_write_site};
    variable->last_write_site = promoter->write_sites.count++;
    variable->last_write_block = block;
}

static inline void note_type(Promoter *promoter, uint32_t index, TypeId type, Flags flags)
{
    Variable *variable = &promoter->variables.items[index];
    variable->is_rejected |= (variable->type && variable->type != type) || (flags & FLAG_VOLATILE);
    variable->type = type;
}

static void scan_call(Promoter *promoter, Value call, BlockId block)
{
    const Function *function = promoter->function;
    IdSpan operands = operands_of(function, call);
    uint32_t index = variable_at(promoter, operands.items[0]);
    if (index && is_lifetime_marker(function, call)) {
        bool is_start = intrinsic_of(function, call) == INTRINSIC_LIFETIME_START;
        note_step(promoter, call, index, is_start ? STEP_BIRTH : STEP_DEATH, block);
    } else if (operands.count > 2 && inst_at(function, call)->type == VOID_TYPE &&
               is_assumed_about(function, call, 1)) {
        for_each (assumed, &operands)
            promoter->variables.items[variable_at(promoter, *assumed)].use_count++;
        vec_push(promoter->scratch, &promoter->assumes, call);
    }
}

static void scan_block(Promoter *promoter, BlockId block, bool is_reached)
{
    const Function *function = promoter->function;
    BlockId site = is_reached ? block : NO_BLOCK;
    for (Value value = block_at(function, block)->first; value; value = function->insts[value].next) {
        const Inst *inst = &function->insts[value];
        const Value *operands = function->operands + inst->first_operand;
        uint32_t index;
        if (inst->opcode == OP_LOAD && (index = variable_at(promoter, operands[0]))) {
            note_type(promoter, index, inst->type, inst->flags);
            note_step(promoter, value, index, STEP_READ, site);
        } else if (inst->opcode == OP_STORE && (index = variable_at(promoter, operands[1]))) {
            note_type(promoter, index, type_of(function, operands[0]), inst->flags);
            note_step(promoter, value, index, STEP_WRITE, site);
        } else if (inst->opcode == OP_CALL) {
            scan_call(promoter, value, site);
        }
    }
}

static void scan_function(Promoter *promoter)
{
    const Function *function = promoter->function;
    IdSpan preorder = promoter->tree->preorder;
    vec_reserve(promoter->scratch, &promoter->steps, function->inst_count);
    vec_reserve(promoter->scratch, &promoter->write_sites, function->inst_count + 1);
    promoter->write_sites.count = 1;
    promoter->step_ends = arena_array(promoter->scratch, preorder.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < preorder.count; i++) {
        prefetch_blocks_after(function, preorder, i);
        scan_block(promoter, preorder.items[i], true);
        promoter->step_ends[i] = promoter->steps.count;
    }
    for_each_block (block, function)
        if (!is_reachable(promoter->tree, block))
            scan_block(promoter, block, false);
}

static bool choose_variables(Promoter *promoter, bool leaves_aggregates)
{
    const Function *function = promoter->function;
    bool has_any = false;
    promoter->variables.items[0].is_rejected = true;
    for (uint32_t i = 1; i < promoter->variables.count; i++) {
        Variable *variable = &promoter->variables.items[i];
        variable->is_rejected |= variable->use_count != use_count(function, variable->alloca) ||
                                 (leaves_aggregates && is_aggregate_type(function->module, variable->type));
        has_any |= !variable->is_rejected;
    }
    return has_any;
}

/* ---- Planning phis ---- */

typedef struct {
    uint32_t variable;
    BlockId block;
} PhiSite;

/* The sites come by variable. All that follows goes by block, so the phis of a block are laid out together. */
static void lay_out_phis(Promoter *promoter, const PhiSite *sites, uint32_t count)
{
    const Function *function = promoter->function;
    Join *joins = promoter->joins = arena_zeroed(promoter->scratch, function->block_count, sizeof(Join));
    promoter->phis = arena_array(promoter->scratch, count, sizeof(PlannedPhi));
    for (uint32_t i = 0; i < count; i++)
        joins[sites[i].block].phi_count++;
    for_each_block (block, function) {
        Join *join = &joins[block];
        if (!join->phi_count)
            continue;
        uint32_t edge_count = predecessors_of(function, block).count;
        join->first_phi = promoter->phi_count += join->phi_count;
        join->edges = arena_array(promoter->scratch, (size_t)edge_count * (join->phi_count + 1), sizeof(Value));
        for (uint32_t i = 1; i <= join->phi_count; i++)
            promoter->phis[join->first_phi - i] =
                (PlannedPhi){.block = block, .entries = join->edges + (size_t)edge_count * i};
    }
    for (uint32_t i = 0; i < count; i++)
        promoter->phis[--joins[sites[i].block].first_phi].variable = sites[i].variable;
}

static void plan_phis(Promoter *promoter)
{
    Frontiers frontiers = {0};
    IdVec blocks = {0};
    Vec(PhiSite) sites = {0};
    for (uint32_t i = 1; i < promoter->variables.count; i++) {
        const Variable *variable = &promoter->variables.items[i];
        if (variable->is_rejected || !variable->is_read_across_blocks || !variable->last_write_site)
            continue;
        /* If the first write dominates the reads, the variable is live only below it. */
        bool is_scoped =
            !variable->starts_with_read && dominates(promoter->tree, variable->first_block, variable->last_read_block);
        if (is_scoped && variable->last_write_block == variable->first_block)
            continue;
        blocks.count = 0;
        for (uint32_t site = variable->last_write_site; site; site = promoter->write_sites.items[site].previous)
            vec_push(promoter->scratch, &blocks, promoter->write_sites.items[site].block);
        if (!frontiers.heaps)
            frontiers = compute_frontiers(promoter->function, promoter->tree, promoter->scratch);
        uint32_t least_depth = is_scoped ? promoter->tree->nodes[variable->first_block].depth + 1 : 0;
        IdSpan joins = iterated_frontier(&frontiers, SPAN_OF(&blocks), least_depth);
        for_each (join, &joins)
            vec_push(promoter->scratch, &sites, ((PhiSite){i, *join}));
    }
    if (sites.count)
        lay_out_phis(promoter, sites.items, sites.count);
}

/* ---- Renaming ---- */

static inline Value value_now(Promoter *promoter, Variable *variable, uint32_t place)
{
    const Definition *definitions = promoter->definitions.items;
    while (definitions[variable->definition].scope_end < place)
        variable->definition = definitions[variable->definition].previous;
    Value value = definitions[variable->definition].value;
    return value ? value : undef_constant(promoter->function->module, variable->type);
}

static inline void define(Promoter *promoter, Variable *variable, Value value_or_none, uint32_t scope_end)
{
    Definition *definitions = promoter->definitions.items;
    if (definitions[variable->definition].scope_end != scope_end) {
        definitions[promoter->definitions.count] = (Definition){NO_VALUE, scope_end, variable->definition};
        variable->definition = promoter->definitions.count++;
    }
    definitions[variable->definition].value = value_or_none;
}

static void fill_successors(Promoter *promoter, BlockId block, uint32_t place)
{
    IdSpan successors = successors_of(promoter->function, block);
    for_each (successor, &successors) {
        Join *join = &promoter->joins[*successor];
        if (!join->phi_count)
            continue;
        for_each_planned_phi (index, join) {
            PlannedPhi *phi = &promoter->phis[index];
            Variable *variable = &promoter->variables.items[phi->variable];
            phi->entries[join->edge_count] = place ? value_now(promoter, variable, place)
                                                   : poison_constant(promoter->function->module, variable->type);
        }
        join->edges[join->edge_count++] = block;
    }
}

static void rename_in_block(Promoter *promoter, BlockId block, uint32_t first_step, uint32_t step_end)
{
    const Function *function = promoter->function;
    const DominatorNode *node = &promoter->tree->nodes[block];
    Variable *variables = promoter->variables.items;
    if (promoter->joins)
        for_each_planned_phi (phi, &promoter->joins[block])
            define(promoter, &variables[promoter->phis[phi].variable], PLANNED_TAG | phi, node->leave);
    for (uint32_t i = first_step; i < step_end; i++) {
        Step step = promoter->steps.items[i];
        Variable *variable = &variables[step.variable];
        if (variable->is_rejected)
            continue;
        if (step.kind == STEP_READ) {
            promoter->loaded[step.inst] = value_now(promoter, variable, node->enter);
        } else if (step.kind == STEP_WRITE) {
            Value stored = operand(function, step.inst, 0);
            bool was_loaded = !is_constant(stored) && promoter->loaded[stored];
            define(promoter, variable, was_loaded ? promoter->loaded[stored] : stored, node->leave);
        } else if (step.kind == STEP_BIRTH) {
            define(promoter, variable, NO_VALUE, node->leave);
        }
    }
    if (promoter->joins)
        fill_successors(promoter, block, node->enter);
}

static void rename_variables(Promoter *promoter)
{
    const Function *function = promoter->function;
    IdSpan preorder = promoter->tree->preorder;
    promoter->loaded = arena_zeroed(promoter->scratch, function->value_count, sizeof(Value));
    vec_reserve(promoter->scratch, &promoter->definitions, (uint64_t)promoter->write_sites.count + promoter->phi_count);
    promoter->definitions.items[promoter->definitions.count++] = (Definition){.scope_end = UINT32_MAX};
    for (uint32_t i = 0; i < preorder.count; i++) {
        prefetch_blocks_after(function, preorder, i);
        rename_in_block(promoter, preorder.items[i], i ? promoter->step_ends[i - 1] : 0, promoter->step_ends[i]);
    }

    for (uint32_t i = promoter->step_ends[preorder.count - 1]; i < promoter->steps.count; i++) {
        Step step = promoter->steps.items[i];
        if (step.kind == STEP_READ && !promoter->variables.items[step.variable].is_rejected)
            promoter->loaded[step.inst] = poison_constant(function->module, type_of(function, step.inst));
    }
    if (promoter->joins)
        for_each_block (block, function)
            if (!is_reachable(promoter->tree, block))
                fill_successors(promoter, block, 0);
}

/* ---- Making phis ---- */

static inline bool is_planned(Value value)
{
    return (value & (CONSTANT_TAG | PLANNED_TAG)) == PLANNED_TAG;
}

static inline PlannedPhi *planned_phi(const Promoter *promoter, Value value)
{
    return &promoter->phis[value & ~PLANNED_TAG];
}

static inline Value resolved(const Promoter *promoter, Value value)
{
    while (is_planned(value) && planned_phi(promoter, value)->replacement)
        value = planned_phi(promoter, value)->replacement;
    return value;
}

/* The one value that a phi merges, or NO_VALUE. Poison gives way to any value, and undef to any but poison. */
static Value only_entry(const Promoter *promoter, Value planned)
{
    const Function *function = promoter->function;
    const PlannedPhi *phi = planned_phi(promoter, planned);
    Value only = NO_VALUE, vague = NO_VALUE;
    for (uint32_t i = 0; i < promoter->joins[phi->block].edge_count; i++) {
        Value entry = resolved(promoter, phi->entries[i]);
        if (entry == planned || entry == only)
            continue;
        if (is_undef_or_poison(function->module, entry))
            vague = vague && is_poison(function->module, entry) ? vague : entry;
        else if (only)
            return NO_VALUE;
        else
            only = entry;
    }
    if (!only || !vague)
        return only ? only : vague;
    if (is_planned(only))
        return NO_VALUE;
    BlockId home = block_of(function, only);
    if (home && (home == phi->block || opcode_has(opcode_of(function, only), TRAIT_TERMINATOR) ||
                 !dominates(promoter->tree, home, phi->block)))
        return NO_VALUE;
    /* An instruction may still rest on a load that is about to go, and on what that load promises. */
    bool is_safe = is_poison(function->module, vague) || (!home && is_never_poison(anywhere_in(function), only));
    return is_safe ? only : NO_VALUE;
}

static bool drop_trivial_phis(Promoter *promoter)
{
    bool changed = false;
    for_each (block, &promoter->tree->order)
        for_each_planned_phi (index, &promoter->joins[*block]) {
            PlannedPhi *phi = &promoter->phis[index];
            if (!phi->replacement && (phi->replacement = only_entry(promoter, PLANNED_TAG | index)))
                changed = true;
        }
    return changed;
}

/* Gives what the value stands for. */
static Value need(Promoter *promoter, Value value)
{
    value = resolved(promoter, value);
    if (is_planned(value) && !planned_phi(promoter, value)->is_needed) {
        planned_phi(promoter, value)->is_needed = true;
        __builtin_prefetch(planned_phi(promoter, value)->entries);
        vec_push(promoter->scratch, &promoter->needed, value);
    }
    return value;
}

static void find_needed_phis(Promoter *promoter)
{
    for_each (step, &promoter->steps)
        if (is_planned(promoter->loaded[step->inst]) && use_count(promoter->function, step->inst))
            need(promoter, promoter->loaded[step->inst]);
    for (uint32_t i = 0; i < promoter->needed.count; i++) {
        const PlannedPhi *phi = planned_phi(promoter, promoter->needed.items[i]);
        for (uint32_t edge = 0; edge < promoter->joins[phi->block].edge_count; edge++)
            phi->entries[edge] = need(promoter, phi->entries[edge]);
    }
}

/* In the order of their blocks, so that later walks of the function meet them in the order of memory. */
static void make_phis(Promoter *promoter)
{
    Function *function = promoter->function;
    PlannedPhi *end = promoter->phis + promoter->phi_count;
    for (PlannedPhi *phi = promoter->phis; phi < end; phi++) {
        if (!phi->is_needed)
            continue;
        Variable *variable = &promoter->variables.items[phi->variable];
        if (!variable->phi_name)
            variable->phi_name = derived_name(function->module, name_of(function, variable->alloca), ".0");
        phi->replacement = add_phi(function, phi->block, variable->type, variable->phi_name);
    }
    /* Entries lead anywhere. In a loop of their own, their cache misses overlap. */
    for (const PlannedPhi *phi = promoter->phis; phi < end; phi++)
        for (uint32_t edge = 0; phi->is_needed && edge < promoter->joins[phi->block].edge_count; edge++)
            phi->entries[edge] = resolved(promoter, phi->entries[edge]);
    for (const PlannedPhi *phi = promoter->phis; phi < end; phi++) {
        const Join *join = &promoter->joins[phi->block];
        for (uint32_t edge = 0; phi->is_needed && edge < join->edge_count; edge++)
            add_phi_entry(function, phi->replacement, phi->entries[edge], join->edges[edge]);
    }
}

/* ---- Rewriting ---- */

static void erase_writes(Promoter *promoter)
{
    Function *function = promoter->function;
    for_each (step, &promoter->steps) {
        const Variable *variable = &promoter->variables.items[step->variable];
        if (step->kind == STEP_READ || variable->is_rejected)
            continue;
        if (step->kind == STEP_WRITE && promoter->declares.has_any)
            describe_value(&promoter->declares, variable->alloca, operand(function, step->inst, 0), step->inst);
        erase_inst(function, step->inst);
    }
    for_each (assume, &promoter->assumes) {
        IdSpan operands = operands_of(function, *assume);
        for_each (assumed, &operands) {
            if (promoter->variables.items[variable_at(promoter, *assumed)].is_rejected)
                continue;
            drop_assumed_bundles(function, *assume);
            break;
        }
    }
}

/* Cheaper than building the use index. */
static void substitute_by_scanning(Promoter *promoter, uint32_t value_count)
{
    Function *function = promoter->function;
    for (Value user = function->argument_count + 1; user < value_count; user++) {
        const Inst *inst = &function->insts[user];
        if (inst->opcode == OP_ERASED || promoter->loaded[user])
            continue;
        for (Use use = inst->first_operand, end = use + inst->operand_count; use < end; use++) {
            Value used = function->operands[use];
            if (!is_constant(used) && promoter->loaded[used])
                set_use(function, use, resolved(promoter, promoter->loaded[used]));
        }
    }
}

static void replace_reads(Promoter *promoter)
{
    Function *function = promoter->function;
    uint32_t old_value_count = function->value_count;
    if (promoter->joins) {
        find_needed_phis(promoter);
        make_phis(promoter);
    }
    if (!function->use_links)
        substitute_by_scanning(promoter, old_value_count);
    else
        for_each (step, &promoter->steps)
            if (promoter->loaded[step->inst] && use_count(function, step->inst))
                replace_all_uses(function, step->inst, resolved(promoter, promoter->loaded[step->inst]));
    for_each (step, &promoter->steps) {
        if (!promoter->loaded[step->inst])
            continue;
        Value value = resolved(promoter, promoter->loaded[step->inst]);
        if (function->records && !is_planned(value))
            replace_all_uses(function, step->inst, value); /* For the records that name it. */
        erase_inst(function, step->inst);
    }
}

static void describe_phis(Promoter *promoter)
{
    const Function *function = promoter->function;
    Value *starts = arena_zeroed(promoter->scratch, function->block_count, sizeof(Value));
    for_each (planned, &promoter->needed) {
        const PlannedPhi *phi = planned_phi(promoter, *planned);
        Value *start = &starts[phi->block];
        if (*start || (*start = first_insertion_point(function, phi->block)))
            describe_value(&promoter->declares, promoter->variables.items[phi->variable].alloca, phi->replacement,
                           *start);
    }
}

static bool promote(Pass *pass, bool leaves_aggregates)
{
    Function *function = pass->function;
    Promoter promoter = {.function = function, .scratch = pass->scratch};
    if (!list_allocas(&promoter))
        return false;
    promoter.tree = get_dominators(pass->analyses);
    scan_function(&promoter);
    if (!choose_variables(&promoter, leaves_aggregates))
        return false;
    plan_phis(&promoter);
    rename_variables(&promoter);
    for (uint32_t rounds = work_limit(pass->module, MAX_PHI_SIMPLIFYING_ROUNDS); promoter.joins && rounds; rounds--)
        if (!drop_trivial_phis(&promoter))
            break;

    promoter.declares = find_declares(function, pass->scratch);
    erase_writes(&promoter);
    replace_reads(&promoter);
    if (promoter.declares.has_any)
        describe_phis(&promoter);
    for_each (variable, &promoter.variables)
        if (!variable->is_rejected)
            erase_inst(function, variable->alloca);
    drop_stale_declares(&promoter.declares);
    return true;
}

bool promote_allocas(Pass *pass, bool leaves_aggregates)
{
    ArenaMark mark = arena_mark(pass->scratch);
    bool changed = promote(pass, leaves_aggregates);
    arena_release(pass->scratch, mark);
    return changed;
}

bool run_mem2reg(Pass *pass)
{
    /* Promoting a variable that held an address may free the variable at that address. */
    enum { MAX_ROUNDS = 8 };
    uint32_t rounds = 0;
    while (rounds < MAX_ROUNDS && promote_allocas(pass, false))
        rounds++;
    return rounds > 0;
}
