#include "target/x86/emit/call_types.h"
#include "ir/call.h"
#include "ir/match.h"
#include "target/x86/emit/emit.h"

/* Neither a hash nor its negation may spell endbr64 or endbr32, which would make a place to jump to. */
static uint32_t harmless(uint32_t hash)
{
    static const uint32_t MARKS[] = {0xfa1e0ff3, 0xfb1e0ff3};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (hash == MARKS[i] || hash == -MARKS[i])
            return hash + 1;
    return hash;
}

bool expected_type_hash(const Function *function, Value call, uint32_t *hash)
{
    IdSpan operands;
    uint64_t number;
    if (!find_bundle(function, call, BUNDLE_KCFI, &operands) || operands.count != 1 ||
        !match_int(function->module, operands.items[0], &number))
        return false;
    *hash = harmless((uint32_t)number);
    return true;
}

void put_type_hash(Compilation *compilation, uint32_t nop_count, uint32_t alignment)
{
    enum { MOVE_TO_EAX = 0xb8, MOVE_SIZE = 1 + TYPE_HASH_SIZE };
    const Module *module = compilation->module;
    MetadataId node = find_attachment(module, compilation->function->global->attachments, ATTACH_KCFI_TYPE);
    uint64_t hash;
    if (!node || !metadata_int(module, metadata_operand(module, node, 0), &hash))
        return;
    Buffer *prefix = &compilation->compiled->prefix.contents;
    if (prefix->length)
        refuse(compilation, NO_VALUE, "!kcfi_type beside other data before the entry");
    put_nops(prefix, (uint32_t)align_up(MOVE_SIZE + nop_count, alignment) - MOVE_SIZE - nop_count);
    put_number(prefix, MOVE_TO_EAX | (uint64_t)harmless((uint32_t)hash) << 8, MOVE_SIZE);
}
