/* What every global of the module refers to, listed in parallel. */
#pragma once
#include "analysis/references.h"
#include "opt/pass.h"
#include "support/bitset.h"

/* Of `pass->function`, kept in `pass->results`. */
References list_own_references(Pass *pass);

/* What large initializers refer to. A constant never changes, so one walk of it serves a whole pipeline. */
typedef struct TableReferences {
    Arena arena;
    Map places; /* From an initializer to its index + 1. */
    Vec(References) lists;
} TableReferences;

/* By Global.serial. For a module pass. */
References *list_all_references(Pass *pass);

typedef struct {
    Global *owner;
    Reference reference;
} Mention;

typedef struct {
    Mention *items;
    uint32_t count;
} Mentions;

/* The same, turned round: where each global is mentioned, by Global.serial and in the module's order. */
Mentions *list_all_mentions(Pass *pass);

/* Whether the function is local and every mention is a plain call or invoke, so that all callers can be changed. */
bool has_only_known_callers(const Global *function, Mentions mentions);

/* A zeroed entry for each constant that exists now. */
Value *new_constant_table(const Pass *pass);

static inline Value *constant_entry(Value *table, Value constant)
{
    return &table[constant & ~CONSTANT_TAG];
}

/* Wherever a global that has an entry is used or is part of a constant, puts that entry. It fills in other entries. */
void replace_globals(Pass *pass, Value *replacements);

/* The globals in @llvm.used and @llvm.compiler.used, by Global.serial. */
BitSet pinned_globals(const Module *module, Arena *arena);
