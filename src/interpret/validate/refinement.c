/* Runs the two versions of a function again and again, and judges each run. */
#include "interpret/validate/trial.h"

#include <inttypes.h>
#include <stdio.h>

enum {

    SEARCH_FACTOR = 4,       /* How many times more runs are tried while few have counted. */
    ENOUGH_SHARE = 4,        /* One in this many of the runs asked for is not few. */
    FUEL_PER_RUN = 3000,     /* In steps, on top of the function's size. */
    LONG_FUEL_PER_RUN = 800, /* For the one long run, times the runs asked for. */
    HANG_FUEL = 75000,       /* The least that the optimized function gets before it is taken to hang. */
    BUDGET_PER_RUN = 1500,   /* On average, after which the function has had its share. */
    SLOWDOWN_LIMIT = 16,     /* How many times longer the optimized function may run before it is taken to hang. */
};

static void print(Machine *machine, const Cell *stream, Text text)
{
    (void)stream;
    put_text(&side_of(machine)->output, text);
}

static const Host WORLD = {place_global, call_outside, enter_pad, print, find_object, choose_input, note_access, NULL};

/* ---- One side of one run ---- */

static void call_subject(Machine *machine)
{
    Side *side = side_of(machine);
    reset_places(side);
    side->result = new_datum(machine, result_type(side->function->body));
    Datum *arguments = choose_arguments(side, side->trial->run);
    call_function(machine, side->function, arguments, side->function->body->argument_count, side->result);
    note_end(side, EVENT_RETURN);
    if (side->index == AFTER)
        compare_writes(side);
}

static void note_unwinding(Machine *machine)
{
    pop_frame(machine);
    note_end(side_of(machine), EVENT_UNWIND);
}

static Stop run_side(Side *side, int64_t fuel)
{
    Machine *machine = &side->machine;
    side->handles = (__typeof__(side->handles)){0};
    side->output = (Buffer){.arena = &side->trial->run_arena};
    side->event_count = 0;
    side->has_guessed = false;
    machine->random.state = side->trial->seed;
    Stop stop = machine_run(machine, call_subject, fuel);
    if (stop == STOP_UNWOUND)
        stop = machine_continue(machine, note_unwinding);
    side->trial->budget -= fuel - machine->fuel;
    return stop;
}

/* ---- One run ---- */

typedef enum { RUN_COUNTS, RUN_GIVES_POISON, RUN_SAYS_NOTHING, RUN_REFUTES } RunOutcome;

static void begin_run(Trial *trial, uint32_t run)
{
    arena_reset(&trial->run_arena);
    memset(&trial->run, 0, sizeof *trial - offsetof(Trial, run));
    trial->run = run;
    trial->random.state = trial->seed = hash_mix(trial->change->options.seed, run);
    trial->difference.arena = &trial->run_arena;
    choose_style(trial, run);
}

/* Whatever goes wrong after a call, the callee could have ended the program, and up to there the two must agree. */
static bool end_at_last_call(Trial *trial)
{
    while (trial->events.count && !vec_last(&trial->events).may_exit)
        trial->events.count--;
    if (trial->events.count)
        vec_last(&trial->events).answer = ANSWER_EXIT;
    return trial->events.count;
}

/* Of the reasons why runs do not count, the weightiest is kept for the report. */
typedef enum { EXCUSE_NONE, EXCUSE_UNDEFINED, EXCUSE_TOO_LONG, EXCUSE_UNSUPPORTED, EXCUSE_OPEN_RESULT } Excuse;

static RunOutcome say_nothing(Trial *trial, Excuse excuse, const char *reason)
{
    if (excuse > trial->excuse_weight) {
        trial->excuse_weight = excuse;
        (void)snprintf(trial->excuse, sizeof trial->excuse, "%s%s",
                       excuse == EXCUSE_UNDEFINED ? "every run may be undefined: " : "", reason);
    }
    return RUN_SAYS_NOTHING;
}

static RunOutcome judge_run(Trial *trial, Stop second)
{
    const Side *after = &trial->sides[AFTER];
    if (second == STOP_UNSUPPORTED)
        return say_nothing(trial, EXCUSE_UNSUPPORTED, after->machine.reason);
    const Event *reached = &trial->events.items[min_unsigned(after->event_count, trial->events.count - 1)];
    if ((reached->latitude || after->has_guessed) && reached->latitude != after->machine.latitude)
        return say_nothing(trial, EXCUSE_OPEN_RESULT,
                           "it depends on fast-math flags or on a function that has no exact model");
    if (second <= STOP_EXITED) {
        bool only_gives_poison =
            trial->events.count == 1 && reached->kind == EVENT_RETURN && reached->values->cells->is_poison;
        return only_gives_poison ? RUN_GIVES_POISON : RUN_COUNTS;
    }
    if (trial->is_ambiguous || trial->has_unpaired_global)
        return say_nothing(trial, EXCUSE_OPEN_RESULT, "it depends on what the whole module does");
    if (may_break_alias_promise(trial))
        return say_nothing(trial, EXCUSE_OPEN_RESULT, "every run may break a promise about aliasing");
    return RUN_REFUTES;
}

static RunOutcome run_both(Trial *trial, int64_t fuel)
{
    Side *before = &trial->sides[BEFORE], *after = &trial->sides[AFTER];
    Stop first = run_side(before, fuel);
    trial->ran_out_of_fuel = first == STOP_OUT_OF_FUEL;
    if (first > STOP_EXITED) {
        Excuse excuse = first == STOP_UNDEFINED  ? EXCUSE_UNDEFINED
                        : trial->ran_out_of_fuel ? EXCUSE_TOO_LONG
                                                 : EXCUSE_UNSUPPORTED;
        say_nothing(trial, excuse, before->machine.reason);
        if (!end_at_last_call(trial))
            return RUN_SAYS_NOTHING;
    }
    int64_t steps = fuel - before->machine.fuel + (int64_t)after->function->body->inst_count;
    RunOutcome outcome = judge_run(trial, run_side(after, steps * SLOWDOWN_LIMIT + HANG_FUEL));
    return outcome == RUN_COUNTS && first == STOP_UNSUPPORTED ? RUN_SAYS_NOTHING : outcome;
}

static Text describe_counterexample(Trial *trial, Arena *arena)
{
    Machine *machine = &trial->sides[AFTER].machine;
    Buffer text = {.arena = arena};
    if (machine->stop == STOP_DIFFERENT)
        put_text(&text, buffer_text(&trial->difference));
    else if (machine->stop == STOP_OUT_OF_FUEL)
        put_format(&text, "it is still running after %d times as many steps as the original took", SLOWDOWN_LIMIT);
    else
        put_format(&text, "its behaviour is now undefined: %s", machine->reason);
    put_char(&text, '\n');
    put_stack_trace(&text, machine);
    put_format(&text, "  on run %u of seed %" PRIu64 "%s\n", trial->run + 1, trial->change->options.seed,
               trial->inputs.count ? ", with" : "");
    put_inputs(&text, trial);
    for (uint32_t i = 0; i < trial->events.count; i++)
        if (trial->events.items[i].answer != ANSWER_RETURN)
            put_format(&text, "    event %u, a call to @" TEXT_FORMAT ", %s\n", i + 1,
                       TEXT_ARGUMENT(trial->events.items[i].name),
                       trial->events.items[i].answer == ANSWER_THROW ? "throws" : "ends the program");
    return buffer_text(&text);
}

/* ---- All runs ---- */

typedef struct {
    Trial trial;
    Verdict verdict;
    Arena *arena;
} Check;

static void note_reached(Check *check, bool counts)
{
    Side *side = &check->trial.sides[BEFORE];
    for_each (place, &check->trial.places) {
        Code *code = (*place)->origins[BEFORE] ? place_object(side, *place)->code : NULL;
        if (!code)
            continue;
        if (counts && code->was_entered && !(*place)->was_reached) {
            (*place)->was_reached = true;
            vec_push(check->arena, &check->verdict.reached, (Global *)code->global);
        }
        code->was_entered = false;
    }
}

static uint32_t runs_asked_for(const Trial *trial)
{
    return trial->change->options.runs ? trial->change->options.runs : DEFAULT_RUNS;
}

/* A loop with a fixed, high trip count needs a long run. Each function gets one. */
static RunOutcome run_once(Trial *trial, uint32_t run, int64_t fuel)
{
    begin_run(trial, run);
    RunOutcome outcome = run_both(trial, fuel);
    if (!trial->ran_out_of_fuel || !trial->style.is_tame || trial->has_run_long || outcome == RUN_REFUTES)
        return outcome;
    trial->has_run_long = true;
    int64_t budget = trial->budget;
    begin_run(trial, run);
    outcome = run_both(trial, fuel + LONG_FUEL_PER_RUN * (int64_t)runs_asked_for(trial));
    trial->budget = trial->ran_out_of_fuel ? budget / 4 : budget;
    return outcome;
}

static void run_trial(void *state)
{
    Check *check = state;
    Trial *trial = &check->trial;
    const Function *original = trial->sides[BEFORE].function->body;
    for (SideIndex index = BEFORE; index < SIDE_COUNT; index++)
        collect_constants(trial, trial->sides[index].function->body);
    uint32_t combinations = count_argument_combinations(&trial->sides[BEFORE]), counts[RUN_REFUTES + 1] = {0};
    uint64_t wanted = max_unsigned(runs_asked_for(trial), combinations);
    int64_t fuel = FUEL_PER_RUN + 8 * (int64_t)original->inst_count;
    trial->budget = (int64_t)wanted * BUDGET_PER_RUN + 4 * fuel;
    bool has_other_inputs = false;

    for (uint32_t run = 0;
         trial->budget > 0 && run < wanted * (counts[RUN_COUNTS] < wanted / ENOUGH_SHARE ? SEARCH_FACTOR : 1); run++) {
        RunOutcome outcome = run_once(trial, run, fuel);
        if (outcome == RUN_REFUTES) {
            check->verdict = (Verdict){.kind = VERDICT_REFUTED, .text = describe_counterexample(trial, check->arena)};
            return;
        }
        note_reached(check, outcome != RUN_SAYS_NOTHING);
        counts[outcome]++;
        has_other_inputs |= trial->inputs.count > original->argument_count || trial->has_calls;
        if (run + 1 == combinations && !has_other_inputs)
            break;
    }
    /* Runs that give poison show little, and must not pass for a check when the others could not be judged. */
    uint32_t runs = counts[RUN_COUNTS] + (trial->excuse_weight < EXCUSE_UNSUPPORTED ? counts[RUN_GIVES_POISON] : 0);
    check->verdict.kind = runs ? VERDICT_NO_DIFFERENCE : VERDICT_NOT_CHECKED;
    check->verdict.runs = runs;
    check->verdict.text = arena_format(check->arena, "%s", runs ? "" : trial->excuse);
    if (!runs)
        check->verdict.reached.count = 0;
}

Verdict check_refinement(const Change *change, const Global *before, const Global *after, Arena *arena)
{
    Check check = {.trial = {.change = change, .next_address = FIRST_GLOBAL_ADDRESS}, .arena = arena};
    for (SideIndex index = BEFORE; index < SIDE_COUNT; index++) {
        const Version *version = index == BEFORE ? &change->before : &change->after;
        Side *side = &check.trial.sides[index];
        *side = (Side){.trial = &check.trial, .index = index, .function = index == BEFORE ? before : after};
        machine_init(&side->machine, version->module, index == BEFORE ? MODE_WIDEST : MODE_CONCRETE, &WORLD, side);
        side->machine.stand_ins = version->stand_ins;
        side->machine.has_opaque_callees = change->scope == SCOPE_FUNCTION;
    }
    Failure failure;
    bool succeeded = attempt(run_trial, &check, &failure);
    for (SideIndex index = BEFORE; index < SIDE_COUNT; index++)
        machine_free(&check.trial.sides[index].machine);
    arena_free(&check.trial.arena);
    arena_free(&check.trial.run_arena);
    if (!succeeded)
        fail_with(&failure);
    return check.verdict;
}
