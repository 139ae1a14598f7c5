/* Takes a module through a target's steps, one function at a time on the pool, and writes the object. */
#pragma once
#include "codegen/backend.h"

/* Sees a function after each step. It needs a pool of one thread. */
typedef struct {
    void (*after)(void *state, const Compilation *compilation, const BackendStep *step, uint64_t nanoseconds);
    void *state;
} StepObserver;

/* The bodies of functions are used up. Dumps and warnings go to `report`. */
void compile_module(Module *module, const Backend *backend, const CodegenOptions *options, ThreadPool *pool,
                    Sink output, Sink report, StepObserver observer);

/* A step for any target: the pass loop-reduce. */
void reduce_loop_strength(Compilation *compilation);
