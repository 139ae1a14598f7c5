/* Runs function passes on callees before their callers, in waves.
 *
 * A function's wave is one past the last of its callees', with the calls that close a cycle left out. A wave runs in
 * parallel and reads only what earlier waves have finished, so the result does not depend on scheduling. */
#pragma once
#include "opt/pass.h"

/* What the inliner keeps about a finished function, so that it need not look at the body for each call. */
typedef struct {
    const char *obstacle; /* Why it can never be inlined, or NULL. */
    uint64_t cost;        /* With nothing known of the arguments. */
    uint64_t copied;      /* Instructions that were copied to make it, through all levels of inlining. */
    uint64_t frame_bytes;
    uint32_t vector_count;
    uint32_t indirect_call_count; /* Just after inlining into it. If clean-up lowers that, its turn is repeated. */
    bool has_dynamic_alloca, has_alias_scopes, is_recursive, may_loop, passes_vectors;
} InlineSummary;

void run_callees_first(Pass *pass, FunctionJob *job, void *state);

/* ---- For a CALL_GRAPH_PASS ---- */

/* The callee's body if an earlier wave finished it; otherwise NULL. Other threads read it too, so ask for neither its
 * uses nor comes_before. If a small callee was not ready, the caller gets a second turn after the last wave. */
const Function *finished_body(Pass *pass, const Global *callee);

InlineSummary *inline_summary(const Pass *pass, const Global *function);

/* Mentions in the whole module, as of the end of the last wave. */
uint32_t reference_count(const Pass *pass, const Global *function);

/* The function's attributes change at the end of the wave, since others may be reading them. */
AttributeListId *pending_attributes(const Pass *pass);

/* Lets the function be erased once nothing refers to it, if its linkage allows. */
void erase_when_unused(const Pass *pass, const Global *function);
