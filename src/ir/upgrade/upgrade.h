/* Brings what LLVM 14 to 22 write up to the IR of LLVM 22, for both readers.
 *
 * A reader hands over these old forms as they are:
 *
 *   - A constant expression that no longer exists is a CONSTANT_EXPRESSION with its opcode and flags, and with the
 *     operands that the instruction would have. A comparison's predicate is in `detail`.
 *   - A call of llvm.dbg.* is an ordinary call. A metadata argument is a CONSTANT_METADATA, or an OP_AS_METADATA for a
 *     local value. A !DIArgList(...) is an OP_AS_METADATA with FLAG_ARGUMENT_LIST and one operand for each entry,
 *     constant or not. An OP_AS_METADATA may stand anywhere before its call, and may refer ahead.
 *   - A callbr of LLVM 14 keeps its blockaddress arguments.
 *   - A function named llvm.* that is called and never declared is an appended GLOBAL_FUNCTION whose `value_type` is
 *     VOID_TYPE. Each call gets the declaration that its own type asks for. */
#pragma once
#include "ir/function.h"

enum { FLAG_ARGUMENT_LIST = 1 << 15 };

/* For a module that is wholly read, and not yet verified. What it cannot make sense of it leaves to the verifier.
 * Returns whether compile units were dropped, for not being of the current "Debug Info Version". */
bool upgrade_module(Module *module, Arena *scratch);

/* The attributes that no longer exist, by their numbers in bitcode. Readers put them in an Attribute's `kind`. */
enum {
    OLD_ATTR_NOCAPTURE = 11,
    OLD_ATTR_ARGMEMONLY = 45,
    OLD_ATTR_INACCESSIBLEMEMONLY = 49,
    OLD_ATTR_INACCESSIBLEMEM_OR_ARGMEMONLY = 50,
};

/* One of those, or 0. */
AttributeKind old_attribute_from_keyword(Text keyword);

/* intern_attribute_set for what a reader has read. It also takes the kinds above, and readnone, readonly and writeonly
 * on a function. It overwrites `items`. */
AttributeSetId intern_upgraded_attributes(Module *module, Attribute *items, uint32_t count, bool is_on_function);

/* What a bitcode file's data layout has since become for its target. A layout in text is taken as it stands. */
Text upgrade_data_layout(Arena *arena, Text text, Text triple);

/* The layout of a module that names its target and gives none. Empty for a target that is not known. */
Text layout_for_triple(Arena *arena, Text triple);
