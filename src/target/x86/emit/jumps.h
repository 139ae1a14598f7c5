/* Short jumps and alignment. Code is first encoded without them, leaving gaps whose sizes are settled afterwards. */
#pragma once
#include "codegen/object/compiled.h"
#include "target/x86/instruction.h"

/* A point in the code before the gaps have sizes: so many bytes and so many gaps from its start. */
typedef struct {
    uint32_t bytes, gaps;
} CodePoint;

/* A jump, or else padding. */
typedef struct {
    uint32_t bytes; /* Before it, without gaps. */
    Label target;
    uint32_t size;
    uint32_t earlier_size; /* Of all the gaps before it. */
    ConditionCode condition;
    Alignment alignment;
} Gap;

typedef struct {
    Fragment code;
    Vec(Gap) gaps;
    Vec(CodePoint) labels;
} GappedCode;

static inline CodePoint current_point(const GappedCode *gapped)
{
    return (CodePoint){(uint32_t)gapped->code.contents.length, gapped->gaps.count};
}

static inline void add_gap(GappedCode *gapped, Gap gap)
{
    gap.bytes = (uint32_t)gapped->code.contents.length;
    vec_push(gapped->code.contents.arena, &gapped->gaps, gap);
}

/* Gives each gap its size, and writes the whole into `result`, which is empty. */
void close_gaps(GappedCode *gapped, const Module *module, Fragment *result);

/* Once the gaps are closed. */
static inline uint32_t offset_of_point(const GappedCode *gapped, CodePoint point)
{
    return point.bytes + gapped->gaps.items[point.gaps].earlier_size;
}
