/* Checks scalar evolution against the interpreter, on seeded loops so narrow that every input can be tried: the exact
 * count, the maximum, and the counter's last value and range. Inputs for which the loop is undefined say nothing. */
#include "analysis/evolution.h"
#include "interpret/machine.h"
#include "target/target.h"
#include "text/reader.h"

#include <stdarg.h>

#include <cmocka.h>

enum { LOOP_COUNT = 1200, FUEL = 400, MAX_ARGUMENTS = 3, LEAST_COUNTED_PERCENT = 40 };

typedef struct {
    Text source;
    uint32_t width, argument_count;
    bool must_progress;
    Module *module;
    const Global *function;
    uint64_t arguments[MAX_ARGUMENTS];
    Cell result;
} Trial;

#define PICK(random, ...) \
    ((const char *[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const char *[]){__VA_ARGS__})))]

/* The loop returns its count of back edges times 256, plus its counter. It may give up after 20, and return -1. */
static void write_loop(Trial *trial, Random *random, Arena *arena)
{
    const char *step = PICK(random, "1", "1", "-1", "-1", "2", "-2", "3", "-3", "4", "%step");
    const char *start = PICK(random, "%start", "%start", "%start", "0", "1", "-1");
    const char *limit = PICK(random, "%limit", "%limit", "%limit", "%limit", "0", "3", "-2");
    const char *predicate = PICK(random, "ne", "ne", "eq", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge");
    const char *flags[] = {"", "", "nsw", "nuw", "nuw nsw"};
    trial->argument_count = step[0] == '%' ? 3 : 2;
    trial->width = step[0] == '%' ? 3 : 4;
    trial->must_progress = random_below(random, 3) == 0;
    const char *type = trial->width == 3 ? "i3" : "i4";

    Buffer text = {.arena = arena};
    put_format(&text, "define i16 @f(%s %%start, %s %%limit, %s %%step) %s {\nentry:\n", type, type, type,
               trial->must_progress ? "mustprogress" : "");
    put_format(&text, "%%guard = icmp %s %s %s, %s\n", predicate, type, start, limit);
    put_format(&text, "br i1 %s, label %%loop, label %%none\nloop:\n", PICK(random, "%guard", "true"));
    put_format(&text, "%%i = phi %s [ %s, %%entry ], [ %%next, %%latch ]\n", type, start);
    put_format(&text, "%%count = phi i16 [ 0, %%entry ], [ %%more, %%latch ]\n%%more = add i16 %%count, 256\n");
    put_format(&text, "%%next = %s %s %s %%i, %s\n", PICK(random, "add", "add", "sub"),
               flags[random_below(random, COUNT_OF(flags))], type, step);
    put_format(&text, "%%derived = %s %s %s %%i, %s\n", PICK(random, "add", "sub", "mul"),
               flags[random_below(random, COUNT_OF(flags))], type, PICK(random, "2", "-1", "%start"));
    put_format(&text, "%%test = icmp %s %s %s, %s\n", predicate, type, PICK(random, "%i", "%next", "%next", "%derived"),
               limit);
    put_format(&text, "br i1 %%test, label %%latch, label %%done\nlatch:\n%%patient = icmp ne i16 %%count, 5120\n");
    put_format(&text, "%s\nnone:\nret i16 -1\ndone:\n",
               PICK(random, "br i1 %patient, label %loop, label %none", "br label %loop"));
    put_format(&text, "%%last = zext %s %%i to i16\n%%both = or i16 %%count, %%last\nret i16 %%both\n}\n", type);
    trial->source = buffer_text(&text);
}

static uint64_t evaluate(const Trial *trial, const Scev *scev)
{
    if (scev->operand_count == 0)
        return scev->kind == SCEV_CONSTANT ? scev->bits : trial->arguments[argument_index(scev->value)];
    uint64_t result = evaluate(trial, scev->operands[0]);
    if (scev->kind == SCEV_SEXT)
        result = (uint64_t)sign_extend(result, scev->operands[0]->width);
    for (uint32_t i = 1; i < scev->operand_count; i++) {
        uint64_t next = evaluate(trial, scev->operands[i]);
        bool is_less = sign_extend(next, scev->width) < sign_extend(result, scev->width);
        switch (scev->kind) {
        case SCEV_ADD: result += next; break;
        case SCEV_MUL: result *= next; break;
        case SCEV_UDIV: result /= max_unsigned(next, 1); break;
        case SCEV_UMAX: result = max_unsigned(result, next); break;
        case SCEV_SMAX: result = is_less ? result : next; break;
        case SCEV_SMIN: result = is_less ? next : result; break;
        default: result = min_unsigned(result, next); break;
        }
    }
    return result & low_bits(scev->width);
}

static Origin place_nowhere(Machine *machine, const Global *global)
{
    (void)machine;
    (void)global;
    return 0;
}

static void call_loop(Machine *machine)
{
    Trial *trial = machine->host_state;
    Cell cells[MAX_ARGUMENTS];
    Datum arguments[MAX_ARGUMENTS];
    for (uint32_t i = 0; i < MAX_ARGUMENTS; i++) {
        cells[i] = (Cell){.bits = trial->arguments[i]};
        arguments[i] = (Datum){integer_type(trial->module, trial->width), &cells[i]};
    }
    call_function(machine, trial->function, arguments, MAX_ARGUMENTS, (Datum){I16_TYPE, &trial->result});
}

static void expect(const Trial *trial, bool holds, const char *what)
{
    if (!holds)
        fail_msg("%s is wrong for start %d, limit %d, step %d in\n" TEXT_FORMAT, what, (int)trial->arguments[0],
                 (int)trial->arguments[1], (int)trial->arguments[2], TEXT_ARGUMENT(trial->source));
}

/* Returns whether the test has an exact count. */
static bool check_loop(Trial *trial, Arena *arena)
{
    Function *function = trial->function->body;
    DominatorTree dominators = compute_dominators(function, arena);
    LoopForest forest = compute_loops(function, &dominators, arena);
    Evolution evolution = start_evolution(function, arena, &dominators, &forest);
    Value counter = block_at(function, forest.loops[1].header)->first;
    ExitCount exit = exit_counts(&evolution, 1)->items[0];
    Scev *last = exit.exact ? value_in_iteration(&evolution, 1, counter, exit.exact) : NULL;
    Range range = scev_range(&evolution, NULL, evolution_of(&evolution, counter));

    Machine machine;
    machine_init(&machine, trial->module, MODE_PROGRAM, &(Host){.place_global = place_nowhere}, trial);
    for (uint64_t input = 0; input >> (trial->width * trial->argument_count) == 0; input++) {
        for (uint32_t i = 0; i < MAX_ARGUMENTS; i++)
            trial->arguments[i] = input >> (i * trial->width) & low_bits(trial->width);
        Stop stop = machine_run(&machine, call_loop, FUEL);
        if (stop == STOP_OUT_OF_FUEL)
            expect(trial, trial->must_progress || (!exit.exact && exit.max == NO_MAX_COUNT), "that the loop ends");
        if (stop != STOP_RETURNED || trial->result.is_poison || trial->result.bits == UINT16_MAX)
            continue;
        uint64_t count = trial->result.bits >> 8, value = trial->result.bits & UINT8_MAX;
        expect(trial, count <= exit.max, "the maximum");
        expect(trial, !exit.exact || evaluate(trial, exit.exact) == count, "the count");
        expect(trial, !last || evaluate(trial, last) == value, "the last value");
        expect(trial, range_contains(range, value), "the range");
    }
    machine_free(&machine);
    return exit.exact != NULL;
}

static void counts_agree_with_the_interpreter(void **state)
{
    (void)state;
    Random random = {1};
    Arena arena = {0};
    ThreadPool *pool = pool_new(1);
    uint32_t counted = 0;
    for (uint32_t i = 0; i < LOOP_COUNT; i++) {
        Trial trial = {0};
        write_loop(&trial, &random, &arena);
        module_create(&trial.module);
        trial.module->target = target_for_triple(TEXT(""));
        read_text(trial.module, trial.source, pool, &arena);
        trial.function = find_global(trial.module, TEXT("f"));
        counted += check_loop(&trial, &arena);
        module_free(trial.module);
        arena_reset(&arena);
    }
    arena_free(&arena);
    pool_free(pool);
    assert_true(100 * counted >= LEAST_COUNTED_PERCENT * LOOP_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_agree_with_the_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
