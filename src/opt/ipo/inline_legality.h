/* When inlining is allowed, and what it does to the caller's attributes. An obstacle is a reason, or NULL for none. */
#pragma once
#include "opt/call_order.h"

/* Keeps the function that holds `inst` from being inlined anywhere. */
const char *instruction_obstacle(const Function *function, Value inst);

/* The first needs no finished body. */
const char *call_obstacle(const Function *caller, Value call, const Global *callee);
const char *body_obstacle(const Function *caller, const Global *callee, const InlineSummary *summary, bool is_forced);

/* The caller takes on the callee's hardening, and keeps only the promises that both make. */
void merge_callee_attributes(Pass *pass, const Global *callee);
