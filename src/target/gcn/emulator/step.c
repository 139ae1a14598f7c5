/* One instruction of one wave: fetching it, the checks that need no history, and the report of a fault. */
#include "target/gcn/emulator/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void fault(const Emulator *emulator, const char *format, ...)
{
    char reason[300];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    uint64_t offset = emulator->address - region_address(REGION_IMAGE);
    Buffer place = {.arena = emulator->arena};
    put_format(&place, "0x%" PRIx64, offset);
    for_each (symbol, &emulator->kernel.symbols)
        if (offset - symbol->start < symbol->size) {
            put_format(&place, " (" TEXT_FORMAT "+0x%" PRIx64 ")", TEXT_ARGUMENT(symbol->name), offset - symbol->start);
            break;
        }
    if (emulator->current) {
        put_string(&place, ": ");
        gcn_print(&place, &emulator->current->inst, emulator->kernel.processor, TEXT(""));
    }
    fail(FAILURE_UNDEFINED, "%s\n    at " TEXT_FORMAT "\n    in wave %u of workgroup %" PRIu64, reason,
         TEXT_ARGUMENT(buffer_text(&place)), emulator->wave->index, emulator->workgroup);
}

const char *register_name(const Emulator *emulator, GcnOperand operand)
{
    Buffer name = {.arena = emulator->arena};
    gcn_print_registers(&name, (GcnRange){operand, 1});
    put_char(&name, 0);
    return name.bytes;
}

/* VCC, the XNACK mask and the flat scratch base are the top of a wave's SGPRs, so code that keeps below them never
 * reaches one by its number. */
static void check_declared(Emulator *emulator, GcnRange range)
{
    uint32_t end = range.first + range.count;
    if (range.first >= GCN_VGPR) {
        bool is_accumulator = range.first >= GCN_AGPR;
        uint32_t limit = is_accumulator ? emulator->agpr_limit : emulator->vgpr_limit;
        if (end - (is_accumulator ? GCN_AGPR : GCN_VGPR) > limit)
            fault(emulator, "register not declared: %s, where the kernel has %u", register_name(emulator, end - 1),
                  limit);
        return;
    }
    if (range.first < GCN_SGPR_COUNT)
        emulator->sgprs_used = (uint32_t)max_unsigned(emulator->sgprs_used, end);
    else if (range.first < GCN_VCC + 2)
        emulator->special_sgprs = (uint32_t)max_unsigned(emulator->special_sgprs, GCN_VCC + 2 - (range.first & ~1));
    if (emulator->sgprs_used + emulator->special_sgprs > emulator->sgpr_limit)
        fault(emulator, "register not declared: the code uses %u SGPRs and %u special ones, where the kernel has %u",
              emulator->sgprs_used, emulator->special_sgprs, emulator->sgpr_limit);
}

/* gfx90a reads the amount of a 64-bit shift wrongly from the last register of a wave's last block. */
static bool shifts_by_last_register(const Emulator *emulator, const GcnInst *inst)
{
    uint32_t next = inst->sources[0] - GCN_VGPR + 1;
    return emulator->kernel.processor == GFX90A && inst->opcode >= GCN_V_LSHLREV_B64 &&
           inst->opcode <= GCN_V_ASHRREV_I64 && inst->sources[0] >= GCN_VGPR && next % 8 == 0 &&
           next >= emulator->vgpr_limit;
}

static void check_operands(Emulator *emulator, Decoded *decoded)
{
    emulator->current = decoded;
    const char *rule = gcn_broken_rule(&decoded->inst, emulator->kernel.processor);
    if (rule)
        fault(emulator, "illegal instruction: %s", rule);
    gcn_list_registers(&decoded->inst, &decoded->reads, &decoded->writes);
    for_each (range, &decoded->reads)
        check_declared(emulator, *range);
    for_each (range, &decoded->writes)
        check_declared(emulator, *range);
    if (shifts_by_last_register(emulator, &decoded->inst))
        fault(emulator, "hazard: the amount of a 64-bit shift is in the last register of a block");
}

static bool is_code(const LoadedKernel *kernel, uint64_t offset)
{
    for_each (segment, &kernel->segments)
        if (segment->is_code && offset >= segment->start && offset < segment->end)
            return offset % 4 == 0;
    return false;
}

static const Decoded *fetch(Emulator *emulator)
{
    uint64_t offset = emulator->wave->pc - region_address(REGION_IMAGE);
    if (offset < emulator->kernel.image_size && offset % 4 == 0 && emulator->decoded[offset / 4]) {
        emulator->address = emulator->wave->pc;
        return emulator->decoded[offset / 4];
    }
    if (!is_code(&emulator->kernel, offset))
        fault(emulator, "out of bounds: control goes to 0x%" PRIx64 ", where there is no code", emulator->wave->pc);
    emulator->address = emulator->wave->pc;
    emulator->current = NULL;
    uint32_t words[2];
    memcpy(words, emulator->kernel.image + offset, sizeof words);
    Decoded *decoded = arena_alloc(emulator->arena, sizeof *decoded);
    decoded->size = 4 * gcn_decode(&emulator->decoder, words, &decoded->inst);
    if (decoded->size == 0)
        fault(emulator, "the instruction %08x %08x is not emulated", words[0], words[1]);
    check_operands(emulator, decoded);
    emulator->executed.reached++;
    return emulator->decoded[offset / 4] = decoded;
}

static GcnOperand moved_register(const Emulator *emulator, GcnOperand operand, uint32_t distance)
{
    if ((uint64_t)operand + distance >= (operand < GCN_VGPR ? GCN_SGPR_COUNT : GCN_AGPR))
        fault(emulator, "register not declared: an index of %u leads past the last", distance);
    return (GcnOperand)(operand + distance);
}

/* With M0 added to the registers that it indexes. */
static const Decoded *with_index(Emulator *emulator, const Decoded *plain, Decoded *indexed)
{
    enum { INDEXED_SOURCES_SHIFT = 12, INDEXED_DESTINATION = 1 << 15 };
    GcnOpcode opcode = plain->inst.opcode;
    bool is_scalar = opcode >= GCN_S_MOVRELS_B32 && opcode <= GCN_S_MOVRELD_B64;
    if (!is_scalar && !((emulator->wave->mode & GCN_MODE_INDEXING) && gcn_is_valu(opcode)))
        return plain;
    *indexed = *plain;
    GcnInst *inst = &indexed->inst;
    uint32_t m0 = emulator->wave->scalars[GCN_M0];
    if (is_scalar) {
        GcnOperand *operand = opcode <= GCN_S_MOVRELS_B64 ? &inst->sources[0] : &inst->destination;
        *operand = moved_register(emulator, *operand, m0);
    } else {
        for (uint32_t i = 0; i < 3; i++)
            if ((m0 >> (INDEXED_SOURCES_SHIFT + i) & 1) && inst->sources[i] >= GCN_VGPR)
                inst->sources[i] = moved_register(emulator, inst->sources[i], m0 & 255);
        if ((m0 & INDEXED_DESTINATION) && inst->destination >= GCN_VGPR)
            inst->destination = moved_register(emulator, inst->destination, m0 & 255);
    }
    check_operands(emulator, indexed);
    return indexed;
}

static void count_instruction(Emulator *emulator, GcnOpcode opcode)
{
    Executed *executed = &emulator->executed;
    if (executed->all++ == emulator->launch->step_limit)
        fault(emulator, "the kernel is still running after %" PRIu64 " instructions", emulator->launch->step_limit);
    executed->vector += gcn_is_valu(opcode);
    executed->memory += !gcn_is_valu(opcode) && !gcn_is_salu(opcode);
    executed->waits += opcode == GCN_S_WAITCNT;
    executed->nops += opcode == GCN_S_NOP;
}

void step_wave(Emulator *emulator)
{
    Decoded indexed;
    const Decoded *plain = emulator->current = fetch(emulator);
    emulator->current = with_index(emulator, plain, &indexed);
    const GcnInst *inst = &emulator->current->inst;
    count_instruction(emulator, inst->opcode);
    check_waits(emulator);
    check_hazards(emulator);
    emulator->wave->pc += plain->size;
    bool is_skipped = (emulator->wave->mode & GCN_MODE_VSKIP) && gcn_table[inst->opcode].format > GCN_SMEM;
    if (gcn_is_salu(inst->opcode))
        execute_scalar(emulator, inst);
    else if (!is_skipped)
        (gcn_is_valu(inst->opcode) ? execute_vector : execute_memory)(emulator, inst);
    emulator->current = plain;
}
