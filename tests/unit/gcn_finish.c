/* The back end's waits, nops and islands. The emulator's checkers, which share no logic with them, judge random code.
 */
#include "support/failure.h"
#include "target/gcn/emulator/state.h"
#include "target/gcn/finish/edits.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { V = GCN_VGPR, LABELS = 6, REGISTERS = 12 };

static Arena arena;

static GcnProgram program_of(GcnProcessor processor, const GcnItem *items, size_t count)
{
    GcnProgram program = {processor, .is_entry = true, .label_count = LABELS};
    for (size_t i = 0; i < count; i++)
        vec_push(&arena, &program.items, items[i]);
    return program;
}

static void finish(GcnProgram *program)
{
    gcn_insert_waits(program, &arena);
    gcn_avoid_hazards(program, &arena);
}

/* The names of the instructions, with the operands of those that were added. */
static const char *outline(GcnProgram program)
{
    Buffer text = {.arena = &arena};
    finish(&program);
    for_each (item, &program.items) {
        if (item->label)
            put_format(&text, "%u:", item->label);
        else if (item->inst.opcode == GCN_S_WAITCNT || item->inst.opcode == GCN_S_NOP)
            gcn_print(&text, &item->inst, program.processor, TEXT(""));
        else
            put_char(&text, '.');
        put_char(&text, item + 1 < program.items.items + program.items.count ? ' ' : 0);
    }
    return text.bytes;
}

#define OUTLINE(processor, ...) \
    outline(program_of(processor, (GcnItem[]){__VA_ARGS__}, COUNT_OF(((GcnItem[]){__VA_ARGS__}))))
#define INST(name, result, ...) ((GcnItem){.inst = {GCN_##name, .destination = (result), .sources = {__VA_ARGS__}}})
#define LOAD(result) INST(GLOBAL_LOAD_DWORD, result, V + 20, 0, GCN_OFF)
#define STORE(data) INST(GLOBAL_STORE_DWORD, 0, V + 20, data, GCN_OFF)
#define USE(source) INST(V_MOV_B32, V + 30, source)
#define BRANCH(name, target) ((GcnItem){.inst = {GCN_##name, .immediate = (target)}})
#define LABEL(number) ((GcnItem){.label = (number)})
#define WAIT_FOR_ALL ((GcnItem){.inst.opcode = GCN_S_WAITCNT})

static void waits_are_no_stronger_than_needed(void **state)
{
    (void)state;
    assert_string_equal(OUTLINE(GFX900, LOAD(V), LOAD(V + 1), USE(V + 2), USE(V)), ". . . s_waitcnt vmcnt(1) .");
    assert_string_equal(OUTLINE(GFX900, LOAD(V), LOAD(V + 1), USE(V), USE(V + 1)), ". . s_waitcnt vmcnt(0) . .");
    /* Scalar loads return in any order. */
    assert_string_equal(OUTLINE(GFX900, INST(S_LOAD_DWORD, 4, 0, GCN_OFF), INST(S_LOAD_DWORD, 5, 0, GCN_OFF), USE(4)),
                        ". . s_waitcnt lgkmcnt(0) .");
    /* The path that skips the second load decides. */
    assert_string_equal(OUTLINE(GFX900, LOAD(V), BRANCH(S_CBRANCH_SCC0, 1), LOAD(V + 1), LABEL(1), USE(V)),
                        ". . . 1: s_waitcnt vmcnt(0) .");
    assert_string_equal(OUTLINE(GFX900, LABEL(1), USE(V), LOAD(V), LOAD(V + 1), BRANCH(S_CBRANCH_SCC0, 1)),
                        "1: s_waitcnt vmcnt(1) . . . .");
    assert_string_equal(OUTLINE(GFX900, LOAD(V), LABEL(1), USE(V), BRANCH(S_CBRANCH_SCC0, 1)),
                        ". s_waitcnt vmcnt(0) 1: . .");
}

static void fences_and_barriers_wait_for_what_is_pending(void **state)
{
    (void)state;
    assert_string_equal(OUTLINE(GFX90A, WAIT_FOR_ALL, STORE(V), WAIT_FOR_ALL, USE(V)), ". s_waitcnt vmcnt(0) .");
    assert_string_equal(OUTLINE(GFX906, STORE(V), INST(S_BARRIER, 0, 0)), ". s_waitcnt vmcnt(0) .");
    assert_string_equal(OUTLINE(GFX90A, STORE(V), INST(S_BARRIER, 0, 0)), ". .");
}

static void nops_are_no_longer_than_needed(void **state)
{
    (void)state;
    GcnItem read = INST(V_READFIRSTLANE_B32, 4, V), load = INST(GLOBAL_LOAD_DWORD, V + 1, V + 2, 0, 4);
    assert_string_equal(OUTLINE(GFX900, read, USE(V), load), ". . s_nop 3 .");
    assert_string_equal(OUTLINE(GFX900, read, BRANCH(S_BRANCH, 1), LABEL(2), USE(V), LABEL(1), load),
                        ". s_nop 3 . 2: . 1: .");
    assert_string_equal(OUTLINE(GFX90A, read, USE(4)), ". .");
    assert_string_equal(OUTLINE(GFX942, read, USE(4)), ". s_nop 1 .");
    assert_string_equal(OUTLINE(GFX900, LOAD(V), LOAD(V + 20)), ". s_nop 0 .");
}

/* ---- Random code ---- */

static GcnOperand random_register(Random *random, GcnOperand bank)
{
    static const GcnOperand SPECIAL[] = {GCN_VCC, GCN_VCC, GCN_EXEC, GCN_M0, GCN_OFF, GCN_VCCZ};
    if (bank == 0 && random_one_in(random, 2))
        return SPECIAL[random_below(random, COUNT_OF(SPECIAL))];
    return (GcnOperand)(bank + random_below(random, REGISTERS));
}

static GcnInst random_instruction(Random *random, GcnProcessor processor)
{
    static const GcnOpcode OPCODES[] = {GCN_S_MOV_B32,         GCN_S_MOVRELS_B32,       GCN_S_SETREG_B32,
                                        GCN_S_GETREG_B32,      GCN_S_SETVSKIP,          GCN_S_BARRIER,
                                        GCN_S_CBRANCH_SCC0,    GCN_S_CBRANCH_VCCZ,      GCN_S_BRANCH,
                                        GCN_S_LOAD_DWORD,      GCN_S_LOAD_DWORDX2,      GCN_V_MOV_B32,
                                        GCN_V_ADD_F32,         GCN_V_ADDC_CO_U32,       GCN_V_CMP_LT_F32,
                                        GCN_V_CMPX_LT_F32,     GCN_V_RCP_F32,           GCN_V_DIV_FMAS_F32,
                                        GCN_V_READLANE_B32,    GCN_V_WRITELANE_B32,     GCN_V_READFIRSTLANE_B32,
                                        GCN_V_PK_ADD_F16,      GCN_V_FMA_F16,           GCN_V_DOT4_I32_I8,
                                        GCN_DS_READ_B32,       GCN_DS_READ_B64,         GCN_DS_WRITE_B32,
                                        GCN_GLOBAL_LOAD_DWORD, GCN_GLOBAL_LOAD_DWORDX2, GCN_GLOBAL_STORE_DWORDX4,
                                        GCN_GLOBAL_ATOMIC_ADD, GCN_FLAT_LOAD_DWORD};
    GcnOpcode opcode = OPCODES[random_below(random, COUNT_OF(OPCODES))];
    while (!gcn_exists_on(opcode, processor))
        opcode = OPCODES[random_below(random, COUNT_OF(OPCODES))];
    for (;;) {
        GcnInst inst = {opcode, .carry = GCN_VCC, .op_sel_hi = random_word(random) & 7};
        inst.destination = random_register(random, random_one_in(random, 2) ? V : 0);
        for (uint32_t i = 0; i < 3; i++)
            inst.sources[i] = random_register(random, random_one_in(random, 2) ? V : 0);
        inst.immediate = gcn_has(opcode, GCN_BRANCHES)          ? 1 + (int32_t)random_below(random, LABELS - 1)
                         : gcn_table[opcode].format == GCN_SOPK ? 1 | (int32_t)random_below(random, 32) << 6
                                                                : 0;
        inst.op_sel = gcn_has(opcode, GCN_SELECTS_HALVES) ? random_word(random) & 15 : 0;
        if (opcode == GCN_V_MOV_B32 || opcode == GCN_V_ADD_F32)
            inst.form = random_below(random, 4);
        if (!gcn_broken_rule(&inst, processor))
            return inst;
    }
}

typedef struct {
    GcnProgram program;
    Random *random;
} Walk;

/* Takes branches at random, and lets the checkers fault. */
static void walk_through(void *state)
{
    enum { STEPS = 400 };
    static Wave wave;
    static Emulator emulator;
    const Walk *walk = state;
    const GcnProgram *program = &walk->program;
    const uint32_t *label_places = find_labels(program, &arena);
    memset(&wave, 0, offsetof(Wave, vectors));
    wave.history.now = 100;
    emulator.arena = &arena;
    emulator.wave = &wave;
    emulator.kernel = (LoadedKernel){program->processor, .may_replay = true};
    for (uint32_t i = 0, step = 0; i < program->items.count && step < STEPS; i++, step++) {
        if (program->items.items[i].label)
            continue;
        Decoded *decoded = arena_alloc(&arena, sizeof *decoded);
        decoded->inst = program->items.items[i].inst;
        gcn_list_registers(&decoded->inst, &decoded->reads, &decoded->writes);
        emulator.current = decoded;
        check_waits(&emulator);
        check_hazards(&emulator);
        if (decoded->inst.opcode == GCN_S_BRANCH ||
            (gcn_has(decoded->inst.opcode, GCN_BRANCHES) && random_one_in(walk->random, 2)))
            i = label_places[decoded->inst.immediate];
    }
}

static void random_code_satisfies_the_checkers(void **state)
{
    (void)state;
    enum { PROGRAMS = 2000, WALKS = 3, LENGTH = 8 };
    uint32_t unfinished_faults = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        Random random = {seed};
        Walk walk = {program_of(seed % GCN_PROCESSOR_COUNT, NULL, 0), &random};
        for (uint32_t i = 1; i < LABELS * LENGTH; i++)
            if (i % LENGTH)
                gcn_add_inst(&arena, &walk.program, random_instruction(&random, walk.program.processor));
            else
                gcn_add_label(&arena, &walk.program, i / LENGTH);
        gcn_add_inst(&arena, &walk.program, (GcnInst){.opcode = GCN_S_ENDPGM});
        Failure failure;
        unfinished_faults += !attempt(walk_through, &walk, &failure);
        finish(&walk.program);
        for (uint32_t i = 0; i < WALKS; i++)
            if (!attempt(walk_through, &walk, &failure))
                fail_msg("seed %lu: %s", seed, failure.message);
        arena_reset(&arena);
    }
    assert_true(unfinished_faults > PROGRAMS * 9 / 10);
}

/* ---- Islands ---- */

static void far_branches_arrive_by_hops_that_reach(void **state)
{
    (void)state;
    enum { SPACING = 9000, PLACES = 12 };
    GcnProgram program = {.label_count = PLACES + 1};
    for (uint32_t place = 1; place <= PLACES; place++) {
        gcn_add_label(&arena, &program, place);
        for (uint32_t target = 1; target <= PLACES; target++)
            gcn_add_inst(&arena, &program,
                         (GcnInst){GCN_S_CBRANCH_SCC0, .immediate = (int32_t)target, .literal = target});
        for (uint32_t i = 0; i < SPACING; i++)
            gcn_add_inst(&arena, &program, (GcnInst){.opcode = GCN_S_NOP});
    }
    gcn_relax_branches(&program, &arena);
    const uint32_t *offsets = find_word_offsets(&program, &arena), *places = find_labels(&program, &arena);
    const GcnItem *items = program.items.items;
    for (uint32_t start = 0; start < program.items.count; start++) {
        if (items[start].inst.opcode != GCN_S_CBRANCH_SCC0)
            continue;
        for (uint32_t at = start, label = 0; label != items[start].inst.literal; at = places[label] + 1) {
            assert_true(at == start || items[at].inst.opcode == GCN_S_BRANCH);
            label = (uint32_t)items[at].inst.immediate;
            int64_t distance = (int64_t)offsets[places[label]] - offsets[at + 1];
            assert_int_equal(distance, (int16_t)distance);
        }
    }
    /* Falling through passes every island by. */
    uint32_t nops = 0;
    for (uint32_t at = 0; at < program.items.count; at++)
        if (items[at].inst.opcode == GCN_S_BRANCH)
            at = places[items[at].inst.immediate];
        else
            nops += items[at].inst.opcode == GCN_S_NOP;
    assert_int_equal(nops, SPACING * PLACES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_are_no_stronger_than_needed),
        cmocka_unit_test(fences_and_barriers_wait_for_what_is_pending),
        cmocka_unit_test(nops_are_no_longer_than_needed),
        cmocka_unit_test(random_code_satisfies_the_checkers),
        cmocka_unit_test(far_branches_arrive_by_hops_that_reach),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
