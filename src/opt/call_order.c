#include "opt/call_order.h"
#include "opt/ipo/inline_cost.h"
#include "opt/ipo/module_references.h"
#include "opt/manager_state.h"
#include <stdlib.h>

enum { UNVISITED = 0, VISITING = UINT32_MAX, LARGEST_CALLEE_TO_RETURN_FOR = 60, MOST_REPEATS = 3 };

typedef struct {
    References references, new_references;
    GlobalVec missed; /* Callees that were asked for too early. */
    InlineSummary summary;
    AttributeListId attributes;
    uint32_t reference_count;
    uint32_t wave;
    bool is_scheduled; /* It has a turn to come in this round. */
    bool may_erase;
} Node;

typedef struct CallOrder {
    Pass *pass;
    FunctionJob *job;
    void *state;
    Node *nodes;            /* All that are not functions share the first, whose count means nothing. */
    uint32_t *node_indexes; /* By Global.serial. Globals that are made on the way have none. */
    uint32_t serial_count;
    uint32_t *comdat_sizes;
    GlobalVec unreferenced;
} CallOrder;

static Node *node_of(const CallOrder *order, const Global *global)
{
    return global->serial < order->serial_count ? &order->nodes[order->node_indexes[global->serial]] : NULL;
}

/* ---- For passes ---- */

const Function *finished_body(Pass *pass, const Global *callee)
{
    const CallOrder *order = pass->manager->call_order;
    if (!callee->body || !node_of(order, callee)->is_scheduled)
        return callee->body;
    if (callee != pass->function->global)
        vec_push(pass->results, &node_of(order, pass->function->global)->missed, (Global *)callee);
    return NULL;
}

InlineSummary *inline_summary(const Pass *pass, const Global *function)
{
    return &node_of(pass->manager->call_order, function)->summary;
}

uint32_t reference_count(const Pass *pass, const Global *function)
{
    return node_of(pass->manager->call_order, function)->reference_count;
}

AttributeListId *pending_attributes(const Pass *pass)
{
    return &node_of(pass->manager->call_order, pass->function->global)->attributes;
}

void erase_when_unused(const Pass *pass, const Global *function)
{
    __atomic_store_n(&node_of(pass->manager->call_order, function)->may_erase, true, __ATOMIC_RELAXED);
}

/* ---- Reference counts ---- */

/* A table that a pass has made has no node to count it, so what it names is kept for good. */
static void add_references(CallOrder *order, const References *references)
{
    for_each (reference, references) {
        if (node_of(order, reference->target)) {
            node_of(order, reference->target)->reference_count++;
            continue;
        }
        References named = list_references(order->pass->module, reference->target, order->pass->scratch);
        for_each (entry, &named)
            if (node_of(order, entry->target))
                node_of(order, entry->target)->reference_count++;
    }
}

static void drop_references(CallOrder *order, const References *references)
{
    for_each (reference, references)
        if (node_of(order, reference->target) && --node_of(order, reference->target)->reference_count == 0)
            vec_push(order->pass->scratch, &order->unreferenced, reference->target);
}

/* Erasing inlined functions at once frees their memory for reuse, and can make another call the last. */
static void erase_unreferenced(CallOrder *order)
{
    while (order->unreferenced.count > 0) {
        Global *function = vec_pop(&order->unreferenced);
        Node *node = node_of(order, function);
        bool shares_comdat = function->comdat && order->comdat_sizes[function->comdat->index] > 1;
        if (node->reference_count != 0 || !node->may_erase || !function->body || !is_discardable(function) ||
            shares_comdat)
            continue;
        erase_global(order->pass->module, function);
        drop_references(order, &node->references);
    }
}

static void count_references(CallOrder *order)
{
    Pass *pass = order->pass;
    const References *references = list_all_references(pass);
    for_each (global, &pass->module->globals) {
        Node *node = node_of(order, *global);
        node->references = node->new_references = references[(*global)->serial];
        node->attributes = (*global)->attributes;
        add_references(order, &node->references);
        if ((*global)->comdat)
            order->comdat_sizes[(*global)->comdat->index]++;
    }
}

/* ---- Waves ---- */

typedef struct {
    Node *node;
    uint32_t next_reference, wave;
} Visit;

static void number_waves_from(const CallOrder *order, Node *root, Visit *stack)
{
    uint32_t depth = 0;
    stack[depth++] = (Visit){root, 0, 1};
    root->wave = VISITING;
    while (depth > 0) {
        Visit *top = &stack[depth - 1];
        if (top->next_reference == top->node->references.count) {
            top->node->wave = top->wave;
            depth--;
            continue;
        }
        const Reference *reference = &top->node->references.items[top->next_reference];
        Node *callee = reference->is_call ? node_of(order, reference->target) : NULL;
        if (callee && callee->is_scheduled && callee->wave == UNVISITED) {
            callee->wave = VISITING;
            stack[depth++] = (Visit){callee, 0, 1};
            continue;
        }
        if (callee && callee->is_scheduled && callee->wave != VISITING)
            top->wave = (uint32_t)max_unsigned(top->wave, callee->wave + 1);
        top->next_reference++;
    }
}

/* A function and its key. The sort is made stable by the place in the list. */
typedef struct {
    uint64_t key;
    Global *function;
} Ranked;

static int by_key(const void *a, const void *b)
{
    return ((const Ranked *)a)->key < ((const Ranked *)b)->key ? -1 : 1;
}

/* Returns the functions by wave. Searching from the largest first cuts cycles at the calls least worth inlining. */
static Ranked *schedule(const CallOrder *order, const GlobalVec *functions)
{
    Ranked *ranked = arena_array(order->pass->scratch, functions->count, sizeof *ranked);
    Visit *stack = arena_array(order->pass->scratch, functions->count, sizeof *stack);
    for (uint32_t i = 0; i < functions->count; i++) {
        Global *function = functions->items[i];
        node_of(order, function)->is_scheduled = true;
        node_of(order, function)->wave = UNVISITED;
        bool must_inline = has_function_attribute(order->pass->module, function, ATTR_ALWAYSINLINE);
        ranked[i] = (Ranked){key_pair(must_inline ? UINT32_MAX : ~function->body->inst_count, i), function};
    }
    qsort(ranked, functions->count, sizeof *ranked, by_key);
    for (uint32_t i = 0; i < functions->count; i++)
        if (node_of(order, ranked[i].function)->wave == UNVISITED)
            number_waves_from(order, node_of(order, ranked[i].function), stack);
    for (uint32_t i = 0; i < functions->count; i++)
        ranked[i] = (Ranked){key_pair(node_of(order, functions->items[i])->wave, i), functions->items[i]};
    qsort(ranked, functions->count, sizeof *ranked, by_key);
    return ranked;
}

static bool take_turn(Pass *pass, void *state)
{
    CallOrder *order = state;
    InlineSummary *summary = inline_summary(pass, pass->function->global);
    bool changed = order->job(pass, order->state);
    for (uint32_t i = 0; i < MOST_REPEATS && summary->indirect_call_count > 0 &&
                         count_indirect_calls(pass->function) < summary->indirect_call_count;
         i++)
        changed |= order->job(pass, order->state);
    if (pass->function->is_edited)
        compact_function(pass->function, pass->scratch);
    if (changed)
        node_of(order, pass->function->global)->new_references = list_own_references(pass);
    summarize_for_inlining(pass->function, summary);
    return changed;
}

static void publish_wave(CallOrder *order, const GlobalVec *wave)
{
    for_each (function, wave) {
        Node *node = node_of(order, *function);
        node->is_scheduled = false;
        (*function)->attributes = node->attributes;
        if (node->new_references.items != node->references.items) {
            add_references(order, &node->new_references);
            drop_references(order, &node->references);
            node->references = node->new_references;
        }
    }
    erase_unreferenced(order);
}

static void run_round(CallOrder *order, const GlobalVec *functions)
{
    const Ranked *ranked = schedule(order, functions);
    GlobalVec wave = {0};
    for (uint32_t i = 0; i < functions->count; i++) {
        if (ranked[i].function->body)
            vec_push(order->pass->scratch, &wave, ranked[i].function);
        if (i + 1 < functions->count && ranked[i + 1].key >> 32 == ranked[i].key >> 32)
            continue;
        run_on_functions(order->pass, wave.items, wave.count, take_turn, order);
        publish_wave(order, &wave);
        wave.count = 0;
    }
}

static bool deserves_second_turn(const CallOrder *order, const Global *function)
{
    const Module *module = order->pass->module;
    for_each (missed, &node_of(order, function)->missed) {
        const Global *callee = *missed;
        if (callee->body && (callee->body->inst_count <= LARGEST_CALLEE_TO_RETURN_FOR ||
                             has_function_attribute(module, callee, ATTR_ALWAYSINLINE)))
            return true;
    }
    return false;
}

void run_callees_first(Pass *pass, FunctionJob *job, void *state)
{
    Module *module = pass->module;
    CallOrder order = {
        .pass = pass,
        .job = job,
        .state = state,
        .node_indexes = arena_zeroed(pass->scratch, module->all_globals.count, sizeof(uint32_t)),
        .serial_count = module->all_globals.count,
        .comdat_sizes = arena_zeroed(pass->scratch, module->comdats.count, sizeof(uint32_t)),
    };
    uint32_t node_count = 1;
    for_each (global, &module->globals)
        if ((*global)->kind == GLOBAL_FUNCTION)
            order.node_indexes[(*global)->serial] = node_count++;
    order.nodes = arena_zeroed(pass->scratch, node_count, sizeof(Node));
    pass->manager->call_order = &order;
    GlobalVec functions = defined_functions(module, pass->scratch), again = {0};
    count_references(&order);
    run_round(&order, &functions);
    for_each (function, &functions)
        if ((*function)->body && deserves_second_turn(&order, *function))
            vec_push(pass->scratch, &again, *function);
    run_round(&order, &again);
    pass->manager->call_order = NULL;
}
