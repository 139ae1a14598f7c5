/* Runs the two versions of a function again and again, and judges each run. */
#include "interpret/validate/trial.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_RUNS = 192,
    SEARCH_FACTOR = 4,      /* How many times more runs are tried while few have counted. */
    ENOUGH_SHARE = 4,       /* One in this many of the runs asked for is not few. */
    FUEL_PER_RUN = 3000,    /* In steps, on top of the function's size. */
    LONG_RUN_FUEL = 150000, /* For one run of a function that no shorter run finishes. */
    BUDGET_PER_RUN = 1500,  /* On average, after which the function has had its share. */
    SLOWDOWN_LIMIT = 16,    /* How many times longer the optimized function may run before it is taken to hang. */
};

static void print(Machine *machine, const Cell *stream, Text text)
{
    (void)stream;
    put_text(&side_of(machine)->output, text);
}

static const Host WORLD = {place_global, call_outside, enter_pad, print, find_object, choose_input, note_access};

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

typedef enum { RUN_COUNTS, RUN_SAYS_NOTHING, RUN_REFUTES } RunOutcome;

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

static RunOutcome say_nothing(Trial *trial, Stop stop, const char *prefix, const char *reason)
{
    /* What is not modelled is the most useful reason to give. */
    if (!trial->excuse[0] || stop == STOP_UNSUPPORTED)
        (void)snprintf(trial->excuse, sizeof trial->excuse, "%s%s", prefix, reason);
    return RUN_SAYS_NOTHING;
}

static RunOutcome run_both(Trial *trial, int64_t fuel)
{
    Side *before = &trial->sides[BEFORE], *after = &trial->sides[AFTER];
    Stop first = run_side(before, fuel);
    trial->ran_out_of_fuel = first == STOP_OUT_OF_FUEL;
    if (first > STOP_EXITED) {
        say_nothing(trial, first, first == STOP_UNDEFINED ? "every run may be undefined: " : "",
                    before->machine.reason);
        if (!end_at_last_call(trial))
            return RUN_SAYS_NOTHING;
    }
    int64_t allowed =
        (fuel - before->machine.fuel + (int64_t)after->function->body->inst_count) * SLOWDOWN_LIMIT + LONG_RUN_FUEL / 2;
    Stop second = run_side(after, allowed);
    if (second == STOP_UNSUPPORTED)
        return say_nothing(trial, second, "", after->machine.reason);

    const Event *reached = &trial->events.items[min_unsigned(after->event_count, trial->events.count - 1)];
    if ((reached->latitude || after->has_guessed) && reached->latitude != after->machine.latitude)
        return say_nothing(trial, second, "", "it depends on fast-math flags or on a function that has no exact model");
    if (second <= STOP_EXITED)
        return first == STOP_UNSUPPORTED ? RUN_SAYS_NOTHING : RUN_COUNTS;
    if (trial->is_ambiguous || trial->has_unpaired_global)
        return say_nothing(trial, second, "", "it depends on what the whole module does");
    if (may_break_alias_promise(trial))
        return say_nothing(trial, second, "", "every run may break a promise about aliasing");
    return RUN_REFUTES;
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

static void run_trial(void *state)
{
    Check *check = state;
    Trial *trial = &check->trial;
    Verdict *verdict = &check->verdict;
    for (SideIndex index = BEFORE; index < SIDE_COUNT; index++)
        collect_constants(trial, trial->sides[index].function->body);
    uint32_t combinations = count_argument_combinations(&trial->sides[BEFORE]),
             size = trial->sides[BEFORE].function->body->inst_count;
    uint32_t wanted =
        (uint32_t)max_unsigned(trial->change->options.runs ? trial->change->options.runs : DEFAULT_RUNS, combinations);
    int64_t fuel = FUEL_PER_RUN + 8 * (int64_t)size;
    trial->budget = (int64_t)wanted * BUDGET_PER_RUN + 4 * fuel;
    bool has_run_long = false, depends_on_arguments_alone = true;

    for (uint32_t run = 0;
         trial->budget > 0 && run < (uint64_t)wanted * (verdict->runs < wanted / ENOUGH_SHARE ? SEARCH_FACTOR : 1);
         run++) {
        begin_run(trial, run);
        RunOutcome outcome = run_both(trial, fuel);
        if (trial->ran_out_of_fuel && trial->style.is_tame && !has_run_long && outcome != RUN_REFUTES) {
            has_run_long = true;
            int64_t budget = trial->budget;
            begin_run(trial, run);
            outcome = run_both(trial, fuel + LONG_RUN_FUEL);
            trial->budget = trial->ran_out_of_fuel ? budget / 4 : budget;
        }
        note_reached(check, outcome == RUN_COUNTS);
        verdict->runs += outcome == RUN_COUNTS;
        if (outcome == RUN_REFUTES) {
            *verdict = (Verdict){.kind = VERDICT_REFUTED, .text = describe_counterexample(trial, check->arena)};
            return;
        }
        depends_on_arguments_alone &=
            trial->inputs.count <= trial->sides[BEFORE].function->body->argument_count && !trial->has_calls;
        if (run + 1 == combinations && depends_on_arguments_alone)
            break;
    }
    verdict->kind = verdict->runs ? VERDICT_NO_DIFFERENCE : VERDICT_NOT_CHECKED;
    verdict->text = arena_format(check->arena, "%s", verdict->runs ? "" : trial->excuse);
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
