/* DWARF. It only reads the finished code, so -g cannot change an instruction. */
#pragma once
#include "codegen/object/object.h"

typedef struct {
    Register base; /* NO_REGISTER if the object has no place. */
    int32_t offset;
} FrameAddress;

/* What a target that has debug info says of itself. */
typedef struct DebugFormat {
    uint32_t (*dwarf_register)(Register reg);
    FrameAddress (*frame_address)(const Compilation *compilation, uint32_t object);
    uint16_t thread_offset_type; /* The relocation for a thread-local variable's offset, in 8 bytes. */
} DebugFormat;

/* On the function's own thread, once it is emitted. */
void collect_debug_info(Compilation *compilation);

/* Once the offsets of all instructions are known; or, if the object is all assembly, before it is assembled. */
void add_debug_info(Object *object);
