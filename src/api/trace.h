/* Feeds a hone_tracer: watches the steps, and describes each wanted function after each of them. */
#pragma once
#include "codegen/driver.h"
#include "opt/pass_manager.h"

typedef struct Trace Trace;

PassObserver pass_tracer(Trace *trace);
StepObserver step_tracer(Trace *trace);

/* Reports the functions that have gone since the last module pass. */
void trace_deletions(Trace *trace);
void trace_free(Trace *trace);
