/* Validates each pass of a pipeline against a copy, made in the same module, of what the pass was given. */
#include "interpret/validate/validate.h"
#include "ir/edit.h"
#include "opt/pipeline.h"
#include "support/bitset.h"

#include <inttypes.h>

enum { WAS_CHANGED = 1, HAS_UNCHECKED_CHANGE = 2 };

/* ---- Copies ---- */

static void copy_global(Validator *validator, const Global *global)
{
    Global *copy = arena_copy(&validator->pass_arena, global, sizeof *global);
    copy->body = NULL;
    vec_push(&validator->arena, &validator->copies, copy);
    vec_cover(&validator->arena, &validator->stand_ins, global->serial + 1);
    validator->stand_ins.items[global->serial] = copy;
    if (global->body)
        copy_body(global->body, copy, &validator->pass_arena);
}

static void drop_copies(Validator *validator)
{
    while (validator->copies.count) {
        Global *copy = vec_pop(&validator->copies);
        if (copy->serial < validator->stand_ins.count)
            validator->stand_ins.items[copy->serial] = NULL;
        delete_body(copy);
    }
    arena_reset(&validator->pass_arena);
}

/* A large module has many changes to check, so each gets fewer runs. */
static uint32_t runs_for_module(const Module *module)
{
    enum { FULL_EFFORT_SIZE = 4000, FEWEST_RUNS = 16 };
    uint64_t size = FULL_EFFORT_SIZE, instructions = 0;
    for_each (global, &module->globals)
        instructions += (*global)->body ? (*global)->body->inst_count : 0;
    return (uint32_t)max_unsigned(FEWEST_RUNS, DEFAULT_RUNS * size / max_unsigned(size, instructions));
}

void validator_before_pass(void *state, Pass *pass)
{
    Validator *validator = state;
    if (!validator->options.runs)
        validator->options.runs = runs_for_module(pass->module);
    if (pass->function)
        copy_global(validator, pass->function->global);
    else
        for_each (global, &pass->module->globals)
            copy_global(validator, *global);
}

void validator_free(Validator *validator)
{
    drop_copies(validator);
    arena_free(&validator->arena);
    arena_free(&validator->pass_arena);
}

/* ---- What changed ---- */

static bool is_same_array(const void *a, const void *b, size_t size)
{
    return a && b ? memcmp(a, b, size) == 0 : a == b;
}

/* Both are compact. */
static bool is_same_body(const Function *a, const Function *b)
{
    if (!a || !b)
        return a == b;
    return a->value_count == b->value_count && a->operand_count == b->operand_count &&
           is_same_array(a->insts + 1, b->insts + 1, (a->value_count - 1) * sizeof(Inst)) &&
           is_same_array(a->operands + 1, b->operands + 1, (a->operand_count - 1) * sizeof(Value)) &&
           is_same_array(a->attachments, b->attachments, a->value_count * sizeof(AttachmentsId));
}

static bool has_changed(const Module *module, const Global *copy)
{
    const Global *now = module->all_globals.items[copy->serial];
    return now->is_erased || now->initializer != copy->initializer || now->attributes != copy->attributes ||
           now->is_constant != copy->is_constant || now->value_type != copy->value_type ||
           !is_same_body(copy->body, now->body);
}

/* By serial: the globals that changed, and the functions that call one of those, however indirectly. */
static BitSet find_affected(Validator *validator)
{
    Module *module = validator->module;
    Arena *arena = &validator->pass_arena;
    IdVec *users = arena_zeroed(arena, validator->stand_ins.count, sizeof *users), pending = {0};
    BitSet affected = bitset_new(arena, validator->stand_ins.count);
    for_each (copy, &validator->copies) {
        const Function *function = (*copy)->body;
        for (Value inst = 1; function && inst < function->value_count; inst++) {
            IdSpan operands = operands_of(function, inst);
            for_each (value, &operands)
                if (as_global(module, *value) && as_global(module, *value)->serial < validator->stand_ins.count)
                    vec_push(arena, &users[as_global(module, *value)->serial], (*copy)->serial);
        }
        if (has_changed(module, *copy) && bitset_add(&affected, (*copy)->serial))
            vec_push(arena, &pending, (*copy)->serial);
    }
    while (pending.count) {
        const IdVec *direct_users = &users[vec_pop(&pending)];
        for_each (user, direct_users)
            if (bitset_add(&affected, *user))
                vec_push(arena, &pending, *user);
    }
    return affected;
}

/* ---- Checking ---- */

static void note_change(Validator *validator, const Global *function, bool was_checked)
{
    vec_cover(&validator->arena, &validator->standings, function->serial + 1);
    validator->standings.items[function->serial] |= WAS_CHANGED | (was_checked ? 0 : HAS_UNCHECKED_CHANGE);
}

static Verdict check_function(Validator *validator, const Pass *pass, const Change *change, const Global *before,
                              const Global *after)
{
    if (why_not_comparable(change, before, after))
        return (Verdict){0};
    Verdict verdict = check_refinement(change, before, after, &validator->pass_arena);
    validator->runs += verdict.runs;
    if (verdict.kind == VERDICT_REFUTED) {
        note_change(validator, before, true);
        Buffer count = {.arena = &validator->pass_arena};
        put_validator_count(&count, validator);
        fail(FAILURE_REFUTED, "%s is refuted on @" TEXT_FORMAT ": " TEXT_FORMAT TEXT_FORMAT, pass->name,
             TEXT_ARGUMENT(global_name(pass->module, before)), TEXT_ARGUMENT(verdict.text),
             TEXT_ARGUMENT(buffer_text(&count)));
    }
    return verdict;
}

static void check_module(Validator *validator, const Pass *pass, Change *change)
{
    Module *module = validator->module;
    survey_modules(change, &validator->pass_arena);
    BitSet affected = find_affected(validator), reached = bitset_new(&validator->pass_arena, module->all_globals.count);
    for_each (copy, &validator->copies) {
        if (!(*copy)->body || !bitset_contains(&affected, (*copy)->serial))
            continue;
        const Global *now = (*copy)->name ? find_global(module, global_name(module, *copy))
                                          : module->all_globals.items[(*copy)->serial];
        Verdict verdict = check_function(validator, pass, change, *copy, now);
        for_each (function, &verdict.reached)
            bitset_add(&reached, (*function)->serial);
    }
    for_each (copy, &validator->copies)
        if ((*copy)->body && module->all_globals.items[(*copy)->serial]->body && has_changed(module, *copy))
            note_change(validator, *copy, bitset_contains(&reached, (*copy)->serial));
}

static Scope scope_of(const Pass *pass)
{
    const PassInfo *info = pass_table;
    while (info->name != pass->name)
        info++;
    return !pass->function ? SCOPE_MODULE : info->kind & CALL_GRAPH_PASS ? SCOPE_CALLEES : SCOPE_FUNCTION;
}

void validator_after_pass(void *state, Pass *pass, bool changed)
{
    Validator *validator = state;
    Change change = {.before = {pass->module, validator->stand_ins},
                     .after = {.module = pass->module},
                     .options = validator->options,
                     .scope = scope_of(pass)};
    if (changed && pass->function) {
        const Global *function = pass->function->global;
        note_change(
            validator, function,
            check_function(validator, pass, &change, validator->stand_ins.items[function->serial], function).runs);
    } else if (changed) {
        check_module(validator, pass, &change);
    }
    drop_copies(validator);
}

void put_validator_count(Buffer *buffer, const Validator *validator)
{
    uint32_t changed = 0, checked = 0;
    for_each (standing, &validator->standings) {
        changed += *standing != 0;
        checked += *standing == WAS_CHANGED;
    }
    put_format(buffer, "checked %u of %u changed functions, in %" PRIu64 " runs", checked, changed, validator->runs);
}
