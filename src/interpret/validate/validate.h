/* Translation validation of whole modules, and of each pass as it runs. */
#pragma once
#include "interpret/validate/refinement.h"
#include "support/buffer.h"

/* Reports a verdict for each function of `before`, or only for the one named `only`, and then a count. Returns how
 * many were refuted. */
uint32_t validate_modules(Module *before, Module *after, Scope scope, Text only, ValidationOptions options, Sink report,
                          Arena *arena);

/* A function or a module, as it was before the running pass. It starts zeroed but for its first two fields. */
typedef struct {
    Module *module;
    ValidationOptions options;
    Arena arena, pass_arena;
    GlobalVec stand_ins;    /* By serial. */
    GlobalVec copies;       /* Those that are in use. */
    Vec(uint8_t) standings; /* By serial: whether it was changed, and whether every change was checked. */
    uint64_t runs;
} Validator;

/* For a PassObserver whose state is a Validator. A refutation fails with FAILURE_REFUTED. */
struct Pass;
void validator_before_pass(void *state, struct Pass *pass);
void validator_after_pass(void *state, struct Pass *pass, bool changed);

void put_validator_count(Buffer *buffer, const Validator *validator);
void validator_free(Validator *validator);

/* Fills in what a change of SCOPE_MODULE must know of the two modules. */
void survey_modules(Change *change, Arena *arena);

/* Whether the function can be compared on its own with `after`, which may be NULL. If not, says why. */
const char *why_not_comparable(const Change *change, const Global *before, const Global *after);
