/* A function's body: a few dense arrays that link by index. This file reads them; ir/edit.h changes them.
 *
 * Ids last until compact_function. Pointers into the arrays (Inst *, Block *, spans of operands, successors and
 * predecessors) last only until the next thing is added to the function. */
#pragma once
#include "ir/global.h"

typedef struct {
    Opcode opcode;
    union {
        Predicate predicate; /* icmp, fcmp */
        Alignment alignment; /* alloca, load, store, cmpxchg, atomicrmw */
        TailKind tail_kind;  /* call */
        uint8_t variant;     /* Whichever of those, for copying and comparing. */
    };
    Flags flags;
    TypeId type;
    union {
        TypeId element_type;   /* What an alloca holds, or a getelementptr indexes. */
        SignatureId signature; /* call, invoke, callbr */
        uint32_t phi_capacity;
        struct { /* load, store, fence, cmpxchg, atomicrmw */
            uint32_t ordering : 3, failure_ordering : 3, rmw_operation : 5, sync_scope : 21;
        };
        uint32_t detail; /* Whichever of those, for copying and comparing. */
    };
    /* In Function.operands. After a terminator's operands come the count of its successors, then those. A phi's blocks
     * start phi_capacity slots after its values. */
    Use first_operand : 31;
    bool is_settled : 1; /* A hint: the simplifier has found nothing in it, and its operands are the same since. */
    uint32_t operand_count;
    BlockId block; /* NO_BLOCK for an argument, and for an instruction that is not placed. */
    Value previous, next;
} Inst;

_Static_assert(sizeof(Inst) == 32, "two instructions fill a cache line");

typedef struct {
    Value first, last;
    BlockId previous, next;
    /* In Function.predecessors: one entry for each edge, so a block may appear twice. A phi has the same entries. */
    uint32_t first_predecessor, predecessor_count, predecessor_capacity;
    StringId name;
    uint32_t address_label;    /* Nonzero, and unique in the function, if a blockaddress may name this block. */
    RecordId trailing_records; /* Those of an erased terminator, until the next instruction is placed. */
    bool is_erased;
    bool is_ordered; /* Function.positions is right for its instructions. */
} Block;

typedef enum __attribute__((packed)) {
    RECORD_VALUE,
    RECORD_DECLARE,
    RECORD_ASSIGN,
    RECORD_LABEL,
    RECORD_DECLARE_VALUE,
} RecordKind;

/* A #dbg_ record. Its values are not uses, so debug info cannot change the code. They may be stale: read them through
 * current_value, or after compact_function. A value may be a CONSTANT_METADATA, as for the empty `!{}`. */
typedef struct {
    RecordKind kind;
    bool is_argument_list; /* Written as !DIArgList(...). */
    RecordId next;
    RecordId last;       /* Kept in the first record of a list. */
    MetadataId variable; /* Or the label. */
    MetadataId expression, location;
    uint32_t first_value, value_count; /* In Function.record_values. */
    MetadataId assign_id, address_expression;
    Value address;
} DebugRecord;

typedef struct {
    Value user;
    Use next, previous;
} UseLink;

struct Function {
    Module *module;
    Global *global;

    Inst *insts; /* By Value. The arguments are 1 to argument_count. */
    uint32_t *use_counts;
    Value *operands;
    Block *blocks;
    BlockId *predecessors;
    uint32_t value_count, operand_count, block_count, predecessor_count; /* With index 0 and tombstones. */
    uint32_t value_capacity, operand_capacity, block_capacity, predecessor_capacity;
    uint32_t argument_count;
    uint32_t inst_count; /* Those that are placed. */
    BlockId entry, last_block;
    bool is_edited;       /* Until it is set, ids and operand slots are in layout order, and every slot is valid. */
    uint32_t cfg_version; /* Changes with any block or edge, which tells cached analyses that they are stale. */

    /* Side tables by Value, each NULL until something needs it. */
    StringId *names; /* They may repeat; writers add suffixes. */
    MetadataId *locations;
    AttachmentsId *attachments; /* All but !dbg. */
    RecordId *first_records;    /* The records that stand before each instruction. */
    Value *replacements;        /* Where replace_all_uses sent a value; kept if there are records. */
    uint32_t *positions;
    Use *first_uses;
    UseLink *use_links; /* By Use. Built on the first request, and kept right by every edit until compaction. */

    DebugRecord *records;
    Value *record_values;
    uint32_t record_count, record_capacity, record_value_count, record_value_capacity;
};

/* ---- Instructions ---- */

static inline Inst *inst_at(const Function *function, Value value)
{
    assert(is_local(value) && value < function->value_count);
    return &function->insts[value];
}

/* OP_ERASED for a constant, so that any Value can be tested against an opcode. */
static inline Opcode opcode_of(const Function *function, Value value)
{
    return is_constant(value) ? OP_ERASED : function->insts[value].opcode;
}

static inline TypeId type_of(const Function *function, Value value)
{
    return is_constant(value) ? constant_at(function->module, value)->type : inst_at(function, value)->type;
}

/* NO_BLOCK for constants and arguments. */
static inline BlockId block_of(const Function *function, Value value)
{
    return is_constant(value) ? NO_BLOCK : function->insts[value].block;
}

static inline Value argument_at(uint32_t index)
{
    return index + 1;
}

static inline uint32_t argument_index(Value argument)
{
    return argument - 1;
}

static inline bool is_argument(const Function *function, Value value)
{
    return value - 1 < function->argument_count;
}

static inline bool is_instruction(const Function *function, Value value)
{
    return is_local(value) && value > function->argument_count;
}

static inline IdSpan operands_of(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    return (IdSpan){function->operands + described->first_operand, described->operand_count};
}

static inline Value operand(const Function *function, Value inst, uint32_t index)
{
    assert(index < inst_at(function, inst)->operand_count);
    return function->operands[inst_at(function, inst)->first_operand + index];
}

static inline StringId name_of(const Function *function, Value value)
{
    return function->names && is_local(value) ? function->names[value] : NO_STRING;
}

static inline MetadataId location_of(const Function *function, Value inst)
{
    return function->locations ? function->locations[inst] : NO_METADATA;
}

static inline AttachmentsId attachments_of(const Function *function, Value inst)
{
    return function->attachments ? function->attachments[inst] : 0;
}

static inline MetadataId attachment_of(const Function *function, Value inst, StringId kind)
{
    return find_attachment(function->module, attachments_of(function, inst), kind);
}

static inline TypeId result_type(const Function *function)
{
    return type_at(function->module, function->global->value_type)->result;
}

/* For two instructions of one block. Amortized constant time, through edits too. */
bool comes_before(Function *function, Value earlier, Value later);

/* ---- Blocks ---- */

static inline Block *block_at(const Function *function, BlockId block)
{
    assert(block != NO_BLOCK && block < function->block_count);
    return &function->blocks[block];
}

/* NO_VALUE while the block is unfinished. */
static inline Value terminator_of(const Function *function, BlockId block)
{
    Value last = block_at(function, block)->last;
    return is_terminator_opcode(function->insts[last].opcode) ? last : NO_VALUE;
}

static inline IdSpan targets_of(const Function *function, Value terminator)
{
    const Inst *inst = inst_at(function, terminator);
    const uint32_t *count = function->operands + inst->first_operand + inst->operand_count;
    return (IdSpan){count + 1, *count};
}

static inline IdSpan successors_of(const Function *function, BlockId block)
{
    Value terminator = terminator_of(function, block);
    return terminator ? targets_of(function, terminator) : NO_IDS;
}

/* Every block's successors, copied together if the function is large. A search that leaps about it would wait on three
 * cache misses in a row for each block; the copying reads them all in order. Of a near and a far successor the near one
 * is put last, which searches take first, so that their order follows the layout. */
typedef struct {
    const Function *function;
    const uint32_t *starts; /* By block, and one more; or NULL. */
    const BlockId *targets;
} SuccessorTable;

SuccessorTable tabulate_successors(const Function *function, Arena *arena);

static inline IdSpan tabulated_successors(const SuccessorTable *table, BlockId block)
{
    if (!table->starts)
        return successors_of(table->function, block);
    return (IdSpan){table->targets + table->starts[block], table->starts[block + 1] - table->starts[block]};
}

static inline IdSpan predecessors_of(const Function *function, BlockId block)
{
    const Block *described = block_at(function, block);
    return (IdSpan){function->predecessors + described->first_predecessor, described->predecessor_count};
}

/* The other end of the block's only edge in, or out; otherwise NO_BLOCK. */
static inline BlockId single_predecessor(const Function *function, BlockId block)
{
    IdSpan predecessors = predecessors_of(function, block);
    return predecessors.count == 1 ? predecessors.items[0] : NO_BLOCK;
}

static inline BlockId single_successor(const Function *function, BlockId block)
{
    IdSpan successors = successors_of(function, block);
    return successors.count == 1 ? successors.items[0] : NO_BLOCK;
}

/* The condition of a two-way `br`; otherwise NO_VALUE. */
static inline Value branch_condition(const Function *function, Value terminator)
{
    const Inst *inst = inst_at(function, terminator);
    return inst->opcode == OP_BR && inst->operand_count == 1 ? operand(function, terminator, 0) : NO_VALUE;
}

Value first_non_phi(const Function *function, BlockId block);

/* After the phis and the pad, if any. NO_VALUE in a catchswitch block, which can hold nothing else. */
Value first_insertion_point(const Function *function, BlockId block);
bool is_pad_block(const Function *function, BlockId block);

/* ---- Phis. Their values are their operands. ---- */

static inline IdSpan phi_blocks(const Function *function, Value phi)
{
    const Inst *inst = inst_at(function, phi);
    return (IdSpan){function->operands + inst->first_operand + inst->phi_capacity, inst->operand_count};
}

/* The index of an entry for `from`, or NOT_FOUND. The phis of a block mostly agree, so try the last index as `guess`.
 */
static inline uint32_t phi_index(const Function *function, Value phi, BlockId from, uint32_t guess)
{
    IdSpan blocks = phi_blocks(function, phi);
    return guess < blocks.count && blocks.items[guess] == from ? guess : span_find(blocks, from);
}

/* Linear in the phi's size: do not call it for each edge of a wide join. */
static inline Value phi_value_from(const Function *function, Value phi, BlockId from)
{
    return operand(function, phi, phi_index(function, phi, from, 0));
}

/* ---- Uses of instructions and arguments. Constants have no use lists. ---- */

static inline uint32_t use_count(const Function *function, Value local)
{
    assert(is_local(local));
    return function->use_counts[local];
}

static inline bool has_one_use(const Function *function, Value value)
{
    return is_local(value) && function->use_counts[value] == 1;
}

void build_use_index(Function *function);

static inline Use first_use(Function *function, Value local)
{
    if (use_count(function, local) == 0)
        return NO_USE;
    if (UNLIKELY(!function->use_links))
        build_use_index(function);
    return function->first_uses[local];
}

static inline Use next_use(const Function *function, Use use)
{
    return use ? function->use_links[use].next : NO_USE;
}

static inline Value user_of(const Function *function, Use use)
{
    return function->use_links[use].user;
}

static inline uint32_t operand_index(const Function *function, Use use)
{
    return use - inst_at(function, user_of(function, use))->first_operand;
}

/* Where the value must be available: the user's block, or for a phi the block that the edge comes from. */
static inline BlockId block_of_use(const Function *function, Use use)
{
    const Inst *user = inst_at(function, user_of(function, use));
    return user->opcode == OP_PHI ? function->operands[use + user->phi_capacity] : user->block;
}

/* ---- Iteration. An erased instruction or block still leads on, so the body may erase any. It must not move the
 * current one, unless the loop is a _safe one; and that one must not move the next. ---- */

static inline Value skip_erased(const Function *function, Value inst)
{
    while (inst && function->insts[inst].opcode == OP_ERASED)
        inst = function->insts[inst].next;
    return inst;
}

static inline Value next_inst(const Function *function, Value inst)
{
    return skip_erased(function, function->insts[inst].next);
}

static inline Value previous_inst(const Function *function, Value inst)
{
    do
        inst = function->insts[inst].previous;
    while (inst && function->insts[inst].opcode == OP_ERASED);
    return inst;
}

static inline BlockId next_block(const Function *function, BlockId block)
{
    do
        block = function->blocks[block].next;
    while (function->blocks[block].is_erased);
    return block;
}

#define for_each_block(block, function) \
    for (BlockId block = (function)->entry; block; block = next_block(function, block))

#define for_each_inst(inst, function, block) \
    for (Value inst = block_at(function, block)->first; inst; inst = next_inst(function, inst))

#define for_each_inst_reverse(inst, function, block) \
    for (Value inst = block_at(function, block)->last; inst; inst = previous_inst(function, inst))

#define for_each_inst_safe(inst, function, block)                                                          \
    for (Value inst = block_at(function, block)->first, inst##_next_ = (function)->insts[inst].next; inst; \
         inst = skip_erased(function, inst##_next_), inst##_next_ = (function)->insts[inst].next)

#define for_each_phi(phi, function, block)                                                      \
    for (Value phi = block_at(function, block)->first; (function)->insts[phi].opcode == OP_PHI; \
         phi = next_inst(function, phi))

/* The body may change the current use, but no other use of the same value. To erase users, list them first. */
#define for_each_use(use, function, local)                                                 \
    for (Use use = first_use(function, local), use##_next_ = next_use(function, use); use; \
         use = use##_next_, use##_next_ = next_use(function, use))

#define for_each_record(record, function, inst)                                                     \
    for (RecordId record = (function)->first_records ? (function)->first_records[inst] : 0; record; \
         record = (function)->records[record].next)

static inline IdSpan record_values(const Function *function, RecordId record)
{
    const DebugRecord *described = &function->records[record];
    return (IdSpan){function->record_values + described->first_value, described->value_count};
}

/* For a walk that is at `place` in `order`. It can leap about a function that is larger than the caches, so it asks
 * for blocks before it comes to them. Returns whether it did. */
static inline bool prefetch_blocks_after(const Function *function, IdSpan order, uint32_t place)
{
    enum { FEWEST_BLOCKS = 1024, STRIDE = 2 };
    if (order.count < FEWEST_BLOCKS || place + 3 * STRIDE >= order.count)
        return false;
    __builtin_prefetch(block_at(function, order.items[place + 3 * STRIDE]));
    const Block *far = block_at(function, order.items[place + 2 * STRIDE]);
    const Block *near = block_at(function, order.items[place + STRIDE]);
    const Inst *insts = function->insts;
    for (uint32_t i = 0; i < 8; i += 2) { /* Neighbours in a block are mostly neighbours in memory. */
        __builtin_prefetch(insts + far->first - i);
        __builtin_prefetch(insts + far->first + i);
        __builtin_prefetch(insts + far->last - i);
    }
    __builtin_prefetch(function->operands + insts[near->first].first_operand);
    __builtin_prefetch(function->operands + insts[near->last].first_operand);
    return true;
}

/* Follows replacements. The result may be an erased instruction. */
Value current_value(const Function *function, Value recorded);

/* That of an alloca, or an access to memory, that states none. The type must be sized. */
Alignment default_alignment(Module *module, Opcode opcode, TypeId accessed);
