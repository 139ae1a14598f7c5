/* What passes must do when they merge, move or delete instructions, so that each is sound in one place. */
#pragma once
#include "ir/builder.h"

/* The same opcode, type and operands, and the same in all that is not an optional flag or metadata. Not for phis. */
bool is_same_operation(const Function *function, Value a, Value b); /* Operands need only have the same types. */
bool is_same_instruction(const Function *function, Value a, Value b);

/* `kept` is about to stand for `other` too: it keeps only the flags, attributes and metadata that hold for both.
 * If it also `moves`, its debug location and alignment are merged as well. */
void merge_instruction_facts(Function *function, Value kept, Value other, bool moves);

/* Line 0 in the scope of `location`: the code belongs there, but to no one statement. */
MetadataId location_without_line(Module *module, MetadataId location);

/* Drops the flags, metadata and call attributes that can make the result poison. */
void drop_poison_facts(Function *function, Value inst);

/* Drops the metadata and call attributes that are undefined behaviour when false, and the source line. */
void prepare_to_speculate(Function *function, Value inst);

/* If `value` is a trivially dead instruction, erases it, and then the operands that this leaves dead. */
bool erase_if_dead(Function *function, Arena *scratch, Value value);

/* Erases an unused instruction whatever it does, and then the operands that this leaves dead. */
void erase_with_dead_operands(Function *function, Arena *scratch, Value inst);

/* For a branch on undef or poison; NO_BLOCK if it is to become `unreachable`. Both are undefined, but C programs test
 * unset variables where either way will do, and expect to go on. So undef is taken as false, or as no case. */
static inline BlockId target_for_undefined(const Function *function, Value branch)
{
    Opcode opcode = opcode_of(function, branch);
    if (opcode == OP_INDIRECTBR || is_poison(function->module, operand(function, branch, 0)))
        return NO_BLOCK;
    return targets_of(function, branch).items[opcode == OP_BR];
}

/* The variable is then always alive. */
void erase_lifetime_markers(Function *function, Arena *scratch, Value alloca);

/* The value, frozen unless it is sure to be neither undef nor poison: fit for a new branch, or for a second use. */
Value freeze_if_needed(Builder *builder, Value value);
