/* A tree of associative operations, read as a sum of products. `xor` and `or` are sums too, with `and` as product. */
#pragma once
#include "opt/pass.h"

typedef struct {
    Value value;
    uint64_t power;
} Factor;

typedef struct {
    Value coefficient; /* A number, or a splat of one. */
    Vec(Factor) factors;
} Monomial;

typedef Vec(Monomial) Monomials;

typedef struct {
    Function *function;
    Arena *arena;
    TypeId type;
    Opcode add, multiply;
    Value zero, one, minus_one; /* The last is NO_VALUE where there is no subtraction. */
    Flags flags;                /* That any regrouping may carry. */
    IdVec nodes;      /* The instructions that were read, each before its operands. Only the root has other uses. */
    Monomials terms;  /* No two have the same factors, and none has a zero coefficient. */
    bool is_unusable; /* Some constant would not fold. */
} Polynomial;

/* Whether it is better read as part of its one user. */
bool is_inner_node(Function *function, const LoopForest *loops, Value inst);

/* False if `root` is no such operation. The tree does not reach into other loops. */
bool read_polynomial(Polynomial *polynomial, Function *function, const LoopForest *loops, Arena *arena, Value root);

Value fold_coefficients(Polynomial *polynomial, Opcode opcode, Value left, Value right);

/* NULL if it has none. */
Factor *find_factor(const Monomial *monomial, Value value);
