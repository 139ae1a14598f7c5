/* A pipeline: the passes to run, in order, with their settings. */
#pragma once
#include "opt/pass.h"

enum {
    MODULE_PASS = 1 << 0,
    FUNCTION_PASS = 1 << 1,
    LOOP_PASS = 1 << 2,
    CALL_GRAPH_PASS = 1 << 3, /* A function pass that reads finished callees: see opt/call_order.h. */
    REQUIRED = 1 << 4,
};

typedef struct {
    const char *name;
    PassFunction *run;
    unsigned kind;
    const char *settings, *summary;
} PassInfo;

extern const PassInfo pass_table[];
extern const uint32_t pass_count;

/* When a standard pipeline runs a step on a function. */
enum {
    ALWAYS = 0,
    IF_CHANGED = 1 << 0, /* Something has changed since this pass last ran in the group, or since the group began. */
    IF_LAST_CHANGED = 1 << 1, /* The nearest step above that lacks this condition ran, and changed something. */
    IF_LOOPS = 1 << 2,        /* The function had a loop worth optimizing at the first such step. */
    IF_BRANCHES = 1 << 3,
    OR_NEVER_SIMPLIFIED = 1 << 4, /* Lifts IF_CHANGED for a function that no sweep has seen. */
};

typedef struct {
    const PassInfo *info;
    Settings settings;
    Level level;
    unsigned condition;
    bool is_standard;
    bool starts_group; /* Neighbouring function passes otherwise run together, on one function after another. */
} Step;

typedef Vec(Step) Pipeline;

/* Appends the passes of a -passes string. Fails with FAILURE_USAGE. */
void parse_pipeline(Pipeline *pipeline, Arena *arena, Text text, const struct Target *target);

/* Appends what -O0 to -Oz run. */
void add_standard_pipeline(Pipeline *pipeline, Arena *arena, Level level, const struct Target *target);

/* Answers IF_LOOPS. */
bool has_rewarding_loop(Pass *pass, Level level);

/* Gives a flag to each step whose pass reads it. Fails if no pass in the table does. */
void apply_flag(Pipeline *pipeline, Arena *arena, Setting flag);
