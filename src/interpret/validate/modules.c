/* Pairs the functions of two modules by name, and checks each pair. */
#include "analysis/pointers.h"
#include "interpret/validate/validate.h"
#include "text/writer.h"

void survey_modules(Change *change, Arena *arena)
{
    /* Constructors may be run at compile time, and an alias may take the place of what it names. */
    for_each (global, &change->before.module->all_globals)
        change->may_rewrite_initializers |= (*global)->kind == GLOBAL_ALIAS ||
                                            text_is(global_name(change->before.module, *global), "llvm.global_ctors");
    for_each (global, &change->after.module->globals) {
        const Function *function = (*global)->body;
        for (Value inst = 1; function && inst < function->value_count; inst++) {
            Value object = opcode_of(function, inst) == OP_LOAD
                               ? underlying_object(function, operand(function, inst, 0))
                               : NO_VALUE;
            if (as_global(function->module, object))
                map_put(arena, &change->loaded_after, as_global(function->module, object)->serial + 1, true);
        }
    }
}

/* Types of different modules have different ids, and their structs may have other names. */
static bool are_alike(const Change *change, TypeId before, TypeId after)
{
    const Type *a = type_at(change->before.module, before), *b = type_at(change->after.module, after);
    if (a->kind != b->kind || a->width != b->width || a->length != b->length || a->member_count != b->member_count)
        return false;
    for (uint32_t i = 0; i < a->member_count; i++)
        if (!are_alike(change, a->members[i], b->members[i]))
            return false;
    return !a->element || are_alike(change, a->element, b->element);
}

const char *why_not_comparable(const Change *change, const Global *before, const Global *after)
{
    if (change->scope == SCOPE_MODULE && has_local_linkage(before))
        return "it is local, and no run of another function reaches it";
    if (!after || !after->body)
        return "it is no longer defined";
    if (has_function_attribute(change->before.module, before, ATTR_NAKED))
        return "it is naked";
    return are_alike(change, before->value_type, after->value_type) ? NULL : "its type has changed";
}

static void put_function_name(Buffer *buffer, Module *module, const Global *function)
{
    print_value(printer_new(module, NULL, buffer, buffer->arena), function->value);
}

static Verdict check_pair(const Change *change, const Global *before, Arena *arena)
{
    const Global *after = find_global(change->after.module, global_name(change->before.module, before));
    if (!before->name)
        return (Verdict){.text = TEXT("it has no name to be paired by")};
    if ((!after || (after->kind == GLOBAL_FUNCTION && !after->body)) && !is_discardable(before))
        return (Verdict){.kind = VERDICT_REFUTED, .text = TEXT("it is no longer defined\n")};
    const char *obstacle = why_not_comparable(change, before, after);
    return obstacle ? (Verdict){.text = text_from(obstacle)} : check_refinement(change, before, after, arena);
}

uint32_t validate_modules(Module *before, Module *after, Scope scope, Text only, ValidationOptions options, Sink report,
                          Arena *arena)
{
    Change change = {.before = {.module = before}, .after = {.module = after}, .options = options, .scope = scope};
    survey_modules(&change, arena);
    GlobalVec functions = {0};
    for_each (global, &before->globals)
        if ((*global)->body && (!only.length || text_equal(only, global_name(before, *global))))
            vec_push(arena, &functions, *global);
    if (only.length && !functions.count)
        fail(FAILURE_USAGE, "no function named '" TEXT_FORMAT "' is defined", TEXT_ARGUMENT(only));

    Verdict *verdicts = arena_zeroed(arena, before->all_globals.count, sizeof *verdicts);
    uint32_t *runs_through_callers = arena_zeroed(arena, before->all_globals.count, sizeof(uint32_t));
    for_each (function, &functions) {
        Verdict *verdict = &verdicts[(*function)->serial];
        *verdict = check_pair(&change, *function, arena);
        for_each (reached, &verdict->reached)
            runs_through_callers[(*reached)->serial] += verdict->runs;
    }

    Buffer text = {.arena = arena};
    uint32_t refuted = 0, unchecked = 0;
    for_each (function, &functions) {
        const Verdict *verdict = &verdicts[(*function)->serial];
        put_function_name(&text, before, *function);
        if (verdict->kind == VERDICT_REFUTED) {
            put_format(&text, ": refuted: " TEXT_FORMAT, TEXT_ARGUMENT(verdict->text));
            refuted++;
        } else if (verdict->kind == VERDICT_NO_DIFFERENCE) {
            put_format(&text, ": no difference in %u run%s\n", verdict->runs, verdict->runs == 1 ? "" : "s");
        } else if (runs_through_callers[(*function)->serial] && has_local_linkage(*function)) {
            put_format(&text, ": no difference in %u runs of its callers\n", runs_through_callers[(*function)->serial]);
        } else {
            put_format(&text, ": not checked, because " TEXT_FORMAT "\n", TEXT_ARGUMENT(verdict->text));
            unchecked++;
        }
    }
    put_format(&text, "checked %u of %u functions; %u refuted\n", functions.count - unchecked, functions.count,
               refuted);
    sink_write(report, buffer_text(&text));
    return refuted;
}
