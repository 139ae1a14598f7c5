/* Tracks which loads s_waitcnt has proved complete, and faults when a register is touched before its load is. */
#include "target/gcn/emulator/state.h"

static bool is_ordered(const Counter *counter)
{
    return counter->last_unordered <= counter->done;
}

static void wait_for(Counter *counter, uint32_t most_pending, uint32_t no_wait)
{
    if (most_pending != no_wait && (most_pending == 0 || is_ordered(counter)) &&
        counter->issued - counter->done > most_pending)
        counter->done = counter->issued - most_pending;
}

static void require_loaded(const Emulator *emulator, const Counter *counter, const GcnRanges *ranges, const char *verb)
{
    if (counter->done == counter->issued)
        return;
    for_each (range, ranges)
        for (GcnOperand operand = range->first; operand < range->first + range->count; operand++)
            if (counter->loaded_by[operand] > counter->done)
                fault(emulator, "missing s_waitcnt: %s is %s before %s shows that its load is done",
                      register_name(emulator, operand), verb,
                      counter == &emulator->wave->pending.vm ? "vmcnt" : "lgkmcnt");
}

static void issue(Counter *counter, const GcnRanges *writes, bool is_in_order)
{
    counter->issued++;
    if (!is_in_order)
        counter->last_unordered = counter->issued;
    for_each (range, writes)
        for (uint32_t i = 0; i < range->count; i++)
            counter->loaded_by[range->first + i] = counter->issued;
}

static void reach_barrier(const Emulator *emulator, Pending *pending)
{
    bool is_drained = pending->vm.done == pending->vm.issued && pending->lgkm.done == pending->lgkm.issued;
    if (emulator->kernel.processor < GFX90A && !is_drained)
        fault(emulator, "missing s_waitcnt: memory operations are pending at a barrier");
    pending->unsettled_from = pending->lgkm.done;
    pending->unsettled_to = pending->lgkm.issued;
}

void check_waits(Emulator *emulator)
{
    Pending *pending = &emulator->wave->pending;
    const Decoded *decoded = emulator->current;
    GcnOpcode opcode = decoded->inst.opcode;
    GcnFormat format = gcn_table[opcode].format;
    if (opcode == GCN_S_WAITCNT) {
        GcnCounts counts = gcn_wait_counts(decoded->inst.immediate);
        wait_for(&pending->vm, counts.vm, GCN_MAX_VMCNT);
        wait_for(&pending->lgkm, counts.lgkm, GCN_MAX_LGKMCNT);
    } else if (opcode == GCN_S_BARRIER) {
        reach_barrier(emulator, pending);
    }

    bool is_vector_access = gcn_is_vmem(opcode) && gcn_has(opcode, GCN_LOADS | GCN_STORES);
    require_loaded(emulator, &pending->vm, &decoded->reads, "read");
    require_loaded(emulator, &pending->lgkm, &decoded->reads, "read");
    require_loaded(emulator, &pending->lgkm, &decoded->writes, "overwritten");
    if (!is_vector_access || format == GCN_FLAT) /* Otherwise the two loads land in order. */
        require_loaded(emulator, &pending->vm, &decoded->writes, "overwritten");

    if (is_vector_access)
        issue(&pending->vm, &decoded->writes, format != GCN_FLAT);
    if (format == GCN_SMEM || format == GCN_DS || format == GCN_FLAT || opcode == GCN_S_SENDMSG)
        issue(&pending->lgkm, &decoded->writes, format == GCN_DS);
}

void check_local_access(Emulator *emulator, uint32_t address, uint32_t size, bool is_store)
{
    const Wave *wave = emulator->wave;
    for (uint32_t word = address / 4; word <= (address + size - 1) / 4; word++) {
        LocalWrite *last = &emulator->local_writes[word];
        const Pending *writer = &emulator->waves[last->wave].pending;
        if (is_store)
            *last = (LocalWrite){wave->index, wave->pending.lgkm.issued};
        else if (last->wave != wave->index && last->operation > writer->unsettled_from &&
                 last->operation <= writer->unsettled_to)
            fault(emulator, "missing s_waitcnt: wave %u passed a barrier while its write to LDS at %u was pending",
                  last->wave, 4 * word);
    }
}
