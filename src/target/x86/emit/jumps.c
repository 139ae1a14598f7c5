/* Every jump starts short, and grows if it cannot reach. That may push others out of reach, so it takes rounds. */
#include "target/x86/emit/jumps.h"
#include "target/x86/emit/emit.h"

enum { SHORT_JUMP = 2, MOST_ROUNDS = 16 };

static void measure_gaps(GappedCode *gapped)
{
    uint32_t total = 0;
    for_each (gap, &gapped->gaps) {
        gap->earlier_size = total;
        if (gap->alignment)
            gap->size = -(gap->bytes + total) & (uint32_t)(alignment_bytes(gap->alignment) - 1);
        total += gap->size;
    }
}

static int64_t distance_of(const GappedCode *gapped, const Gap *jump)
{
    return (int64_t)offset_of_point(gapped, gapped->labels.items[jump->target]) -
           (jump->bytes + jump->earlier_size + jump->size);
}

static bool grow_jumps(GappedCode *gapped, bool grows_all)
{
    bool has_grown = false;
    for_each (gap, &gapped->gaps) {
        if (gap->target && gap->size == SHORT_JUMP && (grows_all || !fits_in_byte(distance_of(gapped, gap)))) {
            gap->size = gap->condition == CC_ALWAYS ? 5 : 6;
            has_grown = true;
        }
    }
    return has_grown;
}

static void put_jump(const GappedCode *gapped, const Gap *jump, Buffer *out)
{
    uint64_t distance = (uint64_t)distance_of(gapped, jump);
    if (jump->size == SHORT_JUMP)
        put_number(out, distance << 8 | (jump->condition == CC_ALWAYS ? 0xeb : 0x70 + jump->condition), jump->size);
    else if (jump->condition == CC_ALWAYS)
        put_number(out, distance << 8 | 0xe9, jump->size);
    else
        put_number(out, distance << 16 | (0x80u + jump->condition) << 8 | 0x0f, jump->size);
}

void close_gaps(GappedCode *gapped, const Module *module, Fragment *result)
{
    for_each (gap, &gapped->gaps)
        gap->size = gap->target ? SHORT_JUMP : 0;
    add_gap(gapped, (Gap){0}); /* It marks the end. */
    uint32_t round = 0;
    do
        measure_gaps(gapped);
    while (grow_jumps(gapped, round++ >= work_limit(module, MOST_ROUNDS)));

    Fragment *code = &gapped->code;
    Buffer *out = &result->contents;
    buffer_reserve(out, code->contents.length + vec_last(&gapped->gaps).earlier_size + sizeof(uint64_t));
    uint32_t done = 0, next_fixup = 0;
    for_each (gap, &gapped->gaps) {
        for (; next_fixup < code->fixups.count && code->fixups.items[next_fixup].offset < gap->bytes; next_fixup++)
            code->fixups.items[next_fixup].offset += gap->earlier_size;
        put_text(out, (Text){code->contents.bytes + done, gap->bytes - done});
        done = gap->bytes;
        if (gap->target)
            put_jump(gapped, gap, out);
        else
            put_nops(out, gap->size);
    }
    result->fixups = code->fixups;
}
