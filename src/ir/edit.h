/* Changes to a function. Each costs as much as what it touches, and keeps use counts, predecessor lists and the use
 * index right. None of them updates phis for a changed edge: ir/cfg.h does that. */
#pragma once
#include "ir/function.h"

/* Gives `global`, whose type is set, a body with its arguments and no blocks. */
Function *create_body(Module *module, Global *global);
void delete_body(Global *global);

/* Room for this many more, so that a reader or cloner that knows its size allocates once. */
void reserve_room(Function *function, uint32_t values, uint32_t operands, uint32_t blocks);
void trim_room(Function *function);

/* ---- Blocks ---- */

/* Placed after `after`, or last if that is NO_BLOCK. The first block is the entry. */
BlockId add_block(Function *function, BlockId after, StringId name);
void move_block(Function *function, BlockId block, BlockId after); /* After NO_BLOCK it becomes the entry. */

/* Erases its instructions too; their remaining uses become poison. Edges into it must be gone by the end of the pass.
 * A blockaddress of an erased block is written as `inttoptr (i32 1 to ptr)`. */
void erase_block(Function *function, BlockId id);

/* ---- Instructions ---- */

/* Makes an instruction that is not yet placed, from the opcode, variant, flags, type and detail of `shape`. `blocks`
 * are a terminator's successors or a phi's blocks; a phi's `phi_capacity` may ask for room to grow. The spans may
 * point into this function. */
Value new_inst(Function *function, Inst shape, IdSpan operands, IdSpan blocks);

/* Places it before `before`, or at the end of the block if that is NO_VALUE; after any debug records there. */
void place_inst(Function *function, Value inst, BlockId block, Value before);

/* These leave debug records where they stand. */
void move_before(Function *function, Value inst, Value before);
void move_to_end(Function *function, Value inst, BlockId block);

/* Moves `first` and all after it in its block, records included, to before `before` or the end of `to`. */
void move_tail(Function *function, Value first, BlockId to, Value before);

/* It must have no uses but by itself, or by others that are about to be erased too. The tombstone keeps its operands,
 * and its former opcode in `variant`, so that debug records can still describe its value. */
void erase_inst(Function *function, Value inst);

void set_use(Function *function, Use use, Value value);

static inline void set_operand(Function *function, Value inst, uint32_t index, Value value)
{
    assert(index < inst_at(function, inst)->operand_count);
    inst_at(function, inst)->is_settled = false;
    set_use(function, inst_at(function, inst)->first_operand + index, value);
}

/* For a change in the number of operands, or of a terminator's successors. The spans may point into this function. */
void set_operands(Function *function, Value inst, IdSpan operands, IdSpan blocks);
void set_target(Function *function, Value terminator, uint32_t index, BlockId target);

void replace_all_uses(Function *function, Value local, Value replacement);

/* Also hands the name to a replacement that has none. */
void replace_and_erase(Function *function, Value inst, Value replacement);

void add_phi_entry(Function *function, Value phi, Value value, BlockId from);
void remove_phi_entry(Function *function, Value phi, uint32_t index); /* The last entry takes its place. */

static inline void set_phi_block(Function *function, Value phi, uint32_t index, BlockId from)
{
    ((BlockId *)phi_blocks(function, phi).items)[index] = from;
}

/* ---- Side tables ---- */

void set_name(Function *function, Value local, StringId name);
void set_location(Function *function, Value inst, MetadataId location);
void set_attachments(Function *function, Value inst, AttachmentsId attachments);
void set_attachment(Function *function, Value inst, StringId kind, MetadataId node); /* NO_METADATA removes it. */

/* `base` with a suffix, as in "x.i". What has no name gives no name, so that nameless modules pay nothing. */
StringId derived_name(Module *module, StringId base, const char *suffix);

/* Adds a record as the last of those before `inst`. Its `next` and its list of values are filled in. */
RecordId add_record(Function *function, Value inst, DebugRecord record, IdSpan values);

void remove_records_if(Function *function, Value inst, bool (*is_unwanted)(const Function *, RecordId));

/* ---- For readers, whose operands may refer ahead ---- */

/* Appends with no bookkeeping. The reader may patch Function.operands, and must end with finish_reading. */
Value append_unlinked(Function *function, BlockId block, Inst shape, IdSpan operands, IdSpan blocks);

/* Counts uses and lists predecessors. Every operand and block must be valid by now. */
void finish_reading(Function *function);

/* ---- Compaction ---- */

/* Renumbers values and blocks in layout order, and drops tombstones and the use index. Debug records get their current
 * values. Writers expect a compact function, as readers and the pass manager leave it. */
void compact_function(Function *function, Arena *scratch);

/* Compacts it with these as its arguments: old ones, or unplaced OP_ARGUMENTs. Any other old one must be unused. */
void compact_with_arguments(Function *function, IdSpan arguments, Arena *scratch);

/* A compact copy that belongs to `owner`, which has the same type and no body. */
Function *copy_body(const Function *function, Global *owner, Arena *scratch);
