/* The hazard recognizer: puts s_nop between instructions that the hardware does not keep apart by itself.
 *
 * An instruction leaves threats, which fade within five wait states. At a branch the live threats are tried against
 * the first instructions of its target, so the code needs one sweep and no state at labels. docs/gcn.md has the rules.
 */
#include "target/gcn/finish/edits.h"

enum { LONGEST_HAZARD = 5, MOST_THREATS = 4 * (LONGEST_HAZARD + 1) };

typedef enum __attribute__((packed)) {
    SCALAR_FROM_VALU,
    VECTOR_FROM_VALU,
    WIDE_STORE,
    M0_FROM_SALU,
    REGISTER_SET, /* A hardware register, whose id stands in for the range. */
    VSKIP_SET,    /* The same, if the write may change whether vector instructions are skipped. */
} ThreatKind;

typedef struct {
    ThreatKind kind;
    bool is_partial;
    GcnOpcode source;
    GcnRange range;
    uint32_t since, reach; /* The clock just after it, and the most wait states that anything may need. */
} Threat;

typedef enum { NO_CLAUSE, SCALAR_CLAUSE, VECTOR_CLAUSE } ClauseKind;
typedef uint64_t RegisterBits[GCN_OPERAND_COUNT / 64];

typedef struct {
    const GcnProgram *program;
    uint32_t *label_places;
    bool uses_dpp;
    uint32_t clock;
    Threat threats[MOST_THREATS];
    uint32_t threat_count;

    /* The clause: the memory instructions of one kind that directly precede. */
    ClauseKind clause;
    RegisterBits clause_reads, clause_writes;
} Recognizer;

typedef struct {
    const GcnInst *inst;
    GcnRanges reads, writes;
} Follower;

static bool touches(const GcnRanges *ranges, GcnRange range)
{
    for_each (own, ranges)
        if (gcn_ranges_overlap(*own, range))
            return true;
    return false;
}

static bool source_touches(const GcnInst *inst, uint32_t index, GcnRange range)
{
    uint32_t count = gcn_source_registers(inst, index);
    return count && gcn_ranges_overlap((GcnRange){inst->sources[index], (uint16_t)count}, range);
}

static bool selects_lane(GcnOpcode opcode)
{
    return opcode == GCN_V_READLANE_B32 || opcode == GCN_V_WRITELANE_B32;
}

/* ---- How long each threat holds up each follower ---- */

static uint32_t after_scalar_result(GcnProcessor processor, GcnRange range, const Follower *next)
{
    const GcnInst *inst = next->inst;
    bool is_exec = range.first >= GCN_EXEC, is_vcc = (range.first & ~1) == GCN_VCC;
    if (gcn_is_vmem(inst->opcode))
        return is_exec || touches(&next->reads, range) ? 5 : 0;
    if (!gcn_is_valu(inst->opcode))
        return 0;
    if (is_exec && inst->form == GCN_DPP_FORM)
        return 5;
    for (uint32_t i = 0; i < 3 && (is_exec || is_vcc); i++)
        if (source_touches(inst, i, (GcnRange){GCN_VCCZ, 2}))
            return 5;
    if ((is_vcc && gcn_has(inst->opcode, GCN_READS_VCC)) ||
        (selects_lane(inst->opcode) && source_touches(inst, 1, range)))
        return 4;
    if (processor != GFX942)
        return 0;
    if (is_exec && (selects_lane(inst->opcode) || inst->opcode == GCN_V_READFIRSTLANE_B32))
        return 4;
    return touches(&next->reads, range) ? 2 : 0;
}

static uint32_t after_vector_result(GcnProcessor processor, const Threat *threat, const Follower *next)
{
    const GcnInst *inst = next->inst;
    bool is_valu = gcn_is_valu(inst->opcode), reads = touches(&next->reads, threat->range);
    if (!reads && !(is_valu && touches(&next->writes, threat->range)))
        return 0;
    if (processor >= GFX90A && gcn_has(threat->source, GCN_DOT) &&
        (inst->opcode != threat->source || source_touches(inst, 0, threat->range) ||
         source_touches(inst, 1, threat->range)))
        return 3;
    if (inst->form == GCN_DPP_FORM)
        return 2;
    if (processor != GFX942 || !is_valu)
        return 0;
    bool needs_result = gcn_has(threat->source, GCN_TRANSCENDENTAL) && !gcn_has(inst->opcode, GCN_TRANSCENDENTAL);
    return threat->is_partial || (reads && (needs_result || gcn_table[inst->opcode].destination == GCN_S32));
}

static uint32_t after_register_set(const Threat *threat, const GcnInst *inst)
{
    if (inst->opcode >= GCN_S_GETREG_B32 && inst->opcode <= GCN_S_SETREG_IMM32_B32)
        return gcn_hardware_field(inst->immediate).id == threat->range.first ? 2 : 0;
    if (inst->opcode == GCN_S_RFE_B64)
        return 1;
    return threat->kind == VSKIP_SET && gcn_table[inst->opcode].format > GCN_SMEM ? 2 : 0;
}

static uint32_t states_needed(GcnProcessor processor, const Threat *threat, const Follower *next)
{
    switch (threat->kind) {
    case SCALAR_FROM_VALU: return after_scalar_result(processor, threat->range, next);
    case VECTOR_FROM_VALU: return after_vector_result(processor, threat, next);
    case WIDE_STORE:
        return gcn_is_valu(next->inst->opcode) && touches(&next->writes, threat->range) ? threat->reach : 0;
    case M0_FROM_SALU: return gcn_has(next->inst->opcode, GCN_READS_M0);
    default: return after_register_set(threat, next->inst);
    }
}

/* The wait states missing if `next` issues at `clock`. NULL stands for code that is not known. */
static uint32_t shortfall(const Recognizer *recognizer, const Follower *next, uint32_t clock)
{
    uint32_t ready = clock;
    for (const Threat *threat = recognizer->threats; threat < recognizer->threats + recognizer->threat_count; threat++)
        if (threat->since + threat->reach > ready)
            ready = (uint32_t)max_unsigned(
                ready,
                threat->since + (next ? states_needed(recognizer->program->processor, threat, next) : threat->reach));
    return ready - clock;
}

static uint32_t states_of(const GcnInst *inst)
{
    return inst->opcode == GCN_S_NOP ? (uint32_t)(inst->immediate & 15) + 1 : 1;
}

static uint32_t shortfall_from(const Recognizer *recognizer, uint32_t index, uint32_t clock);

/* For the code that a branch, a call or a return at `clock` leads to. */
static uint32_t shortfall_beyond(const Recognizer *recognizer, const GcnInst *inst, uint32_t clock)
{
    if (gcn_has(inst->opcode, GCN_BRANCHES))
        return shortfall_from(recognizer, recognizer->label_places[inst->immediate], clock + 1);
    bool is_call = inst->opcode == GCN_S_SWAPPC_B64; /* A function starts with a wait. */
    return is_call || inst->opcode == GCN_S_SETPC_B64 ? shortfall(recognizer, NULL, clock + 1 + is_call) : 0;
}

static uint32_t shortfall_from(const Recognizer *recognizer, uint32_t index, uint32_t clock)
{
    uint32_t most = 0;
    for (; index < recognizer->program->items.count && shortfall(recognizer, NULL, clock) > most; index++) {
        const GcnItem *item = &recognizer->program->items.items[index];
        if (item->label)
            continue;
        Follower next = {.inst = &item->inst};
        gcn_list_registers(next.inst, &next.reads, &next.writes);
        most = (uint32_t)max_unsigned(
            most, max_unsigned(shortfall(recognizer, &next, clock), shortfall_beyond(recognizer, next.inst, clock)));
        if (ends_flow(next.inst->opcode))
            break;
        clock += states_of(next.inst);
    }
    return most;
}

/* ---- The threats that an instruction leaves ---- */

static void add_threat(Recognizer *recognizer, Threat threat)
{
    threat.since = recognizer->clock;
    assert(recognizer->threat_count < MOST_THREATS);
    if (threat.reach)
        recognizer->threats[recognizer->threat_count++] = threat;
}

static void add_valu_threats(Recognizer *recognizer, const Follower *done)
{
    const GcnInst *inst = done->inst;
    GcnProcessor processor = recognizer->program->processor;
    bool is_packed = gcn_table[inst->opcode].format == GCN_VOP3P && !gcn_has(inst->opcode, GCN_ONE_FORM);
    bool is_partial = inst->form == GCN_SDWA_FORM ? inst->sdwa.destination != GCN_DWORD
                      : is_packed                 ? inst->op_sel_hi & 1
                                                  : inst->op_sel >> 3;
    uint32_t reach = processor >= GFX90A && gcn_has(inst->opcode, GCN_DOT) ? 3
                     : recognizer->uses_dpp                                ? 2
                                                                           : processor == GFX942;
    for_each (range, &done->writes)
        add_threat(recognizer, range->first < GCN_VGPR
                                   ? (Threat){SCALAR_FROM_VALU, .range = *range, .reach = LONGEST_HAZARD}
                                   : (Threat){VECTOR_FROM_VALU, is_partial, inst->opcode, *range, .reach = reach});
}

static void add_threats(Recognizer *recognizer, const Follower *done)
{
    const GcnInst *inst = done->inst;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recognizer->threat_count && !ends_flow(inst->opcode); i++)
        if (recognizer->threats[i].since + recognizer->threats[i].reach > recognizer->clock)
            recognizer->threats[kept++] = recognizer->threats[i];
    recognizer->threat_count = kept;

    if (gcn_is_valu(inst->opcode)) {
        add_valu_threats(recognizer, done);
    } else if (gcn_is_vmem(inst->opcode)) {
        GcnRange data = {inst->sources[1], (uint16_t)gcn_source_registers(inst, 1)};
        if (data.count > 2)
            add_threat(recognizer,
                       (Threat){WIDE_STORE, .range = data, .reach = recognizer->program->processor == GFX942 ? 2 : 1});
    } else if (inst->opcode == GCN_S_SETREG_B32 || inst->opcode == GCN_S_SETREG_IMM32_B32) {
        GcnHardwareField field = gcn_hardware_field(inst->immediate);
        ThreatKind kind = field.id == GCN_MODE && (field.mask & GCN_MODE_VSKIP) ? VSKIP_SET : REGISTER_SET;
        add_threat(recognizer, (Threat){kind, .range = {(GcnOperand)field.id, 1}, .reach = 2});
    } else if (inst->opcode == GCN_S_SETVSKIP) {
        add_threat(recognizer, (Threat){REGISTER_SET, .range = {GCN_MODE, 1}, .reach = 2});
    } else if (touches(&done->writes, (GcnRange){GCN_M0, 1})) {
        add_threat(recognizer, (Threat){M0_FROM_SALU, .reach = 1});
    }
}

/* ---- Clauses, which a page fault replays from their start ---- */

static void add_to_bits(RegisterBits bits, const GcnRanges *ranges)
{
    for_each (range, ranges)
        for (uint32_t reg = range->first; reg < range->first + range->count; reg++)
            bits[reg / 64] |= UINT64_C(1) << reg % 64;
}

/* Returns whether a nop must end the clause so far. */
static bool join_clause(Recognizer *recognizer, const Follower *next, bool follows_nop)
{
    GcnOpcode opcode = next->inst->opcode;
    ClauseKind kind = gcn_table[opcode].format == GCN_SMEM ? SCALAR_CLAUSE
                      : gcn_is_vmem(opcode)                ? VECTOR_CLAUSE
                                                           : NO_CLAUSE;
    bool continues = kind == recognizer->clause && !follows_nop;
    recognizer->clause = kind;
    if (kind == NO_CLAUSE || !gcn_may_replay(recognizer->program))
        return false;
    if (!continues) {
        memset(recognizer->clause_reads, 0, sizeof(RegisterBits));
        memset(recognizer->clause_writes, 0, sizeof(RegisterBits));
    }
    uint64_t loaded = 0, lost = 0;
    for (uint32_t i = 0; i < COUNT_OF(recognizer->clause_writes); i++)
        loaded |= recognizer->clause_writes[i];
    add_to_bits(recognizer->clause_reads, &next->reads);
    add_to_bits(recognizer->clause_writes, &next->writes);
    for (uint32_t i = 0; i < COUNT_OF(recognizer->clause_writes); i++)
        lost |= recognizer->clause_reads[i] & recognizer->clause_writes[i];
    if (!loaded || !(lost || gcn_has(opcode, GCN_STORES)))
        return false;
    join_clause(recognizer, next, true);
    return true;
}

void gcn_avoid_hazards(GcnProgram *program, Arena *arena)
{
    Recognizer recognizer = {
        .program = program, .label_places = find_labels(program, arena), .uses_dpp = !program->is_entry};
    for_each (item, &program->items)
        recognizer.uses_dpp |= item->inst.form == GCN_DPP_FORM;
    Insertions nops = {0};
    for (uint32_t i = 0; i < program->items.count; i++) {
        if (program->items.items[i].label)
            continue;
        Follower next;
        next.inst = &program->items.items[i].inst;
        gcn_list_registers(next.inst, &next.reads, &next.writes);
        uint32_t missing = recognizer.threat_count == 0
                               ? 0
                               : (uint32_t)max_unsigned(shortfall(&recognizer, &next, recognizer.clock),
                                                        shortfall_beyond(&recognizer, next.inst, recognizer.clock));
        missing += join_clause(&recognizer, &next, missing != 0);
        if (missing)
            vec_push(arena, &nops, (Insertion){i, .item.inst = {GCN_S_NOP, .immediate = (int32_t)missing - 1}});
        recognizer.clock += missing + states_of(next.inst);
        add_threats(&recognizer, &next);
    }
    insert_items(program, &nops, arena);
}
