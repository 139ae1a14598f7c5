/* Feeds a hone_tracer: watches the passes, and describes each wanted function after each of them. */
#pragma once
#include "hone.h"
#include "opt/pass_manager.h"
#include "text/writer.h"

typedef struct {
    Text name;
    bool is_wanted;
    const Global *global;
    uint64_t hash;        /* Of the text of its last snapshot. */
    uint32_t next_number; /* For a value or block that needs a name. */
} TracedFunction;

typedef struct {
    Module *module;
    const hone_tracer *tracer;
    Arena arena, scratch;
    Printer *printer; /* Keeps the numbers of metadata and attributes the same from step to step. */
    Vec(TracedFunction) functions;
    Map indices; /* By name, plus one: a pass may put a new function in an old one's place. */
    uint64_t started;
    size_t report_start;
} Trace;

/* Takes the first snapshots. */
PassObserver start_trace(Trace *trace, Module *module, const hone_tracer *tracer);

/* Reports the functions that have gone since the last module pass. */
void trace_deletions(Trace *trace);
void trace_free(Trace *trace);
