/* Faults where two instructions are closer than the hardware allows. It goes by what the wave really ran, and shares no
 * logic with the back end's recognizer, so that each tests the other. docs/gcn.md lists the rules. */
#include "target/gcn/emulator/state.h"

static void require_gap(const Emulator *emulator, Time event, uint32_t needed, const char *what)
{
    uint64_t passed = emulator->wave->history.now - event - 1;
    if (passed < needed)
        fault(emulator, "hazard: %s needs %u wait state%s, and has %u", what, needed, needed == 1 ? "" : "s",
              (uint32_t)passed);
}

static void require_after_valu(const Emulator *emulator, GcnRange range, uint32_t needed, const char *what)
{
    for (uint32_t i = 0; i < range.count; i++)
        require_gap(emulator, emulator->wave->history.registers[range.first + i].valu_write, needed, what);
}

static const GcnRange VCC = {GCN_VCC, 2}, EXEC = {GCN_EXEC, 2};

/* ---- Memory ---- */

static bool overlap(const GcnRanges *some, const GcnRanges *others)
{
    for_each (one, some)
        for_each (other, others)
            if (gcn_ranges_overlap(*one, *other))
                return true;
    return false;
}

/* A page fault repeats the whole run, which is harmless only if it stores nothing and keeps its own inputs. */
static void extend_run(Emulator *emulator)
{
    enum { STORE_REACH = 5 }; /* llc protects the inputs of a store for only so many instructions. */
    History *history = &emulator->wave->history;
    const Decoded *decoded = emulator->current;
    bool is_scalar = gcn_table[decoded->inst.opcode].format == GCN_SMEM;
    if (!emulator->kernel.may_replay || !(is_scalar || gcn_is_vmem(decoded->inst.opcode))) {
        history->run.count = 0;
        return;
    }
    if (is_scalar != history->run.is_scalar)
        history->run.count = 0;
    history->run.is_scalar = is_scalar;
    uint32_t count = (uint32_t)min_unsigned(history->run.count, COUNT_OF(history->run.latest));
    bool has_load = false, loses_input = overlap(&decoded->writes, &decoded->reads);
    for (uint32_t i = 0; i < count; i++) {
        const Decoded *member = history->run.latest[i];
        if (gcn_has(member->inst.opcode, GCN_STORES) &&
            (history->run.count - 1 - i) % COUNT_OF(history->run.latest) >= STORE_REACH)
            continue;
        has_load |= member->writes.count != 0;
        loses_input |= overlap(&member->writes, &decoded->reads) || overlap(&decoded->writes, &member->reads) ||
                       overlap(&member->writes, &member->reads);
    }
    if (has_load && gcn_has(decoded->inst.opcode, GCN_STORES))
        fault(emulator, "hazard: a store joins a run of loads that a page fault would repeat");
    if (has_load && loses_input)
        fault(emulator, "hazard: a run of loads that a page fault would repeat overwrites its own input");
    history->run.latest[history->run.count++ % COUNT_OF(history->run.latest)] = decoded;
}

static void check_vector_memory(const Emulator *emulator, const Decoded *decoded)
{
    require_after_valu(emulator, EXEC, 5, "a memory access after a VALU write of EXEC");
    for_each (range, &decoded->reads)
        if (range->first < GCN_VGPR)
            require_after_valu(emulator, *range, 5, "a memory access that reads an SGPR from the VALU");
}

/* ---- The vector unit ---- */

static bool crosses_lanes(GcnOpcode opcode)
{
    return opcode == GCN_V_READLANE_B32 || opcode == GCN_V_READFIRSTLANE_B32 || opcode == GCN_V_WRITELANE_B32;
}

static void check_forwarding(const Emulator *emulator, GcnOpcode opcode, GcnRange range, bool is_read)
{
    for (uint32_t i = 0; i < range.count; i++) {
        const RegisterHistory *history = &emulator->wave->history.registers[range.first + i];
        if (history->is_partial)
            require_gap(emulator, history->valu_write, 1, "touching a VGPR that was written in part");
        if (is_read && gcn_has(history->writer, GCN_TRANSCENDENTAL) && !gcn_has(opcode, GCN_TRANSCENDENTAL))
            require_gap(emulator, history->valu_write, 1, "reading a transcendental result");
    }
}

static void check_gfx942(const Emulator *emulator, const Decoded *decoded)
{
    const GcnInst *inst = &decoded->inst;
    for_each (range, &decoded->reads)
        if (range->first < GCN_VGPR)
            require_after_valu(emulator, *range, 2, "a VALU operand that the VALU wrote to an SGPR");
        else
            check_forwarding(emulator, inst->opcode, *range, true);
    for_each (range, &decoded->writes)
        if (range->first >= GCN_VGPR)
            check_forwarding(emulator, inst->opcode, *range, false);
    if (crosses_lanes(inst->opcode))
        require_after_valu(emulator, EXEC, 4, "a lane access after a VALU write of EXEC");
    if (crosses_lanes(inst->opcode) && inst->sources[0] >= GCN_VGPR)
        require_after_valu(emulator, (GcnRange){inst->sources[0], 1}, 1, "reading a lane that the VALU wrote");
}

static void check_valu(const Emulator *emulator, const Decoded *decoded)
{
    const GcnInst *inst = &decoded->inst;
    bool is_gfx942 = emulator->kernel.processor == GFX942;
    if (gcn_has(inst->opcode, GCN_READS_VCC))
        require_after_valu(emulator, VCC, 4, "v_div_fmas after a VALU write of VCC");
    if (crosses_lanes(inst->opcode) && gcn_source_registers(inst, 1) && gcn_is_scalar_register(inst->sources[1]))
        require_after_valu(emulator, (GcnRange){inst->sources[1], 1}, 4, "a lane number from the VALU");
    if (inst->form == GCN_DPP_FORM) {
        require_after_valu(emulator, EXEC, 5, "DPP after a VALU write of EXEC");
        for_each (range, &decoded->reads)
            if (range->first >= GCN_VGPR)
                require_after_valu(emulator, *range, 2, "DPP on a VGPR that the VALU wrote");
    }
    for (uint32_t i = 0; i < 3; i++)
        if (gcn_source_registers(inst, i) && (inst->sources[i] == GCN_VCCZ || inst->sources[i] == GCN_EXECZ)) {
            require_after_valu(emulator, VCC, 5, "vccz or execz after a VALU write of VCC");
            require_after_valu(emulator, EXEC, 5, "vccz or execz after a VALU write of EXEC");
        }
    for_each (range, &decoded->writes)
        for (uint32_t i = 0; i < range->count; i++)
            require_gap(emulator, emulator->wave->history.registers[range->first + i].wide_store, is_gfx942 ? 2 : 1,
                        "overwriting the data of a wide store");
    if (is_gfx942)
        check_gfx942(emulator, decoded);
}

static void require_after_dot(const Emulator *emulator, GcnOperand first, uint32_t count, bool may_be_chained)
{
    for (uint32_t i = 0; i < count && first >= GCN_VGPR; i++) {
        const RegisterHistory *history = &emulator->wave->history.registers[first + i];
        if (gcn_has(history->writer, GCN_DOT) && !(may_be_chained && history->writer == emulator->current->inst.opcode))
            require_gap(emulator, history->valu_write, 3, "touching the result of a dot product");
    }
}

static void check_dot_products(const Emulator *emulator, const GcnInst *inst)
{
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++)
        require_after_dot(emulator, inst->sources[i], gcn_source_registers(inst, i), i == 2);
    if (gcn_is_valu(inst->opcode))
        require_after_dot(emulator, inst->destination, gcn_type_registers(gcn_table[inst->opcode].destination), true);
}

/* ---- The scalar unit ---- */

static bool sets_hardware_register(GcnOpcode opcode)
{
    return opcode == GCN_S_SETREG_B32 || opcode == GCN_S_SETREG_IMM32_B32;
}

static void check_scalar(const Emulator *emulator, const GcnInst *inst)
{
    const History *history = &emulator->wave->history;
    uint32_t id = gcn_hardware_field(inst->immediate).id;
    if (sets_hardware_register(inst->opcode) || inst->opcode == GCN_S_GETREG_B32)
        require_gap(emulator, history->set_register[id], 2, "a hardware register after s_setreg");
    if (inst->opcode == GCN_S_GETREG_B32 && id == GCN_MODE)
        require_gap(emulator, history->set_vskip, 2, "reading MODE after s_setvskip");
    if (inst->opcode == GCN_S_RFE_B64)
        require_gap(emulator, history->set_register[GCN_TRAP_STATUS], 1, "s_rfe after a write of TRAPSTS");
    if (gcn_has(inst->opcode, GCN_READS_M0))
        require_gap(emulator, history->salu_wrote_m0, 1, "using M0 after an SALU write");
}

/* ---- Recording ---- */

/* llc counts the packed instructions that take the high half of their first source, and so does this. */
static bool writes_in_part(const GcnInst *inst)
{
    if (gcn_table[inst->opcode].format == GCN_VOP3P)
        return !gcn_has(inst->opcode, GCN_ONE_FORM | GCN_DOT) && (inst->op_sel_hi & 1);
    return inst->form == GCN_SDWA_FORM ? inst->sdwa.destination != GCN_DWORD : inst->op_sel >> 3;
}

static bool is_wide_store(const GcnInst *inst)
{
    bool has_scalar_offset = gcn_table[inst->opcode].format == GCN_MUBUF && gcn_is_scalar_register(inst->sources[3]);
    return gcn_is_vmem(inst->opcode) && gcn_source_registers(inst, 1) > 2 && !has_scalar_offset;
}

static void record(History *history, const Decoded *decoded)
{
    const GcnInst *inst = &decoded->inst;
    for_each (range, &decoded->writes)
        for (GcnOperand operand = range->first; operand < range->first + range->count; operand++) {
            RegisterHistory *written = &history->registers[operand];
            if (gcn_is_valu(inst->opcode))
                *written = (RegisterHistory){history->now, written->wide_store, inst->opcode, writes_in_part(inst)};
            else if (operand == GCN_M0 && gcn_is_salu(inst->opcode))
                history->salu_wrote_m0 = history->now;
        }
    for (uint32_t i = 0; is_wide_store(inst) && i < gcn_source_registers(inst, 1); i++)
        history->registers[inst->sources[1] + i].wide_store = history->now;
    if (sets_hardware_register(inst->opcode)) {
        GcnHardwareField field = gcn_hardware_field(inst->immediate);
        history->set_register[field.id] = history->now;
        if (field.id == GCN_MODE && (field.mask & GCN_MODE_VSKIP))
            history->set_vskip_by_mode = history->now;
    }
    if (inst->opcode == GCN_S_SETVSKIP)
        history->set_vskip = history->now;
    history->now += inst->opcode == GCN_S_NOP ? (inst->immediate & 15) + 1 : 1;
}

void check_hazards(Emulator *emulator)
{
    const Decoded *decoded = emulator->current;
    const GcnInst *inst = &decoded->inst;
    History *history = &emulator->wave->history;
    extend_run(emulator);
    if (gcn_is_salu(inst->opcode))
        check_scalar(emulator, inst);
    else if (gcn_is_valu(inst->opcode))
        check_valu(emulator, decoded);
    else if (gcn_is_vmem(inst->opcode))
        check_vector_memory(emulator, decoded);
    if (gcn_table[inst->opcode].format > GCN_SMEM) {
        require_gap(emulator, history->set_vskip_by_mode, 2, "a vector instruction after a write of MODE.vskip");
        if (emulator->kernel.processor >= GFX90A)
            check_dot_products(emulator, inst);
    }
    record(history, decoded);
}
