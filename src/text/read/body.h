/* A function's body while it is being read. Its tables are reused for the next body. */
#pragma once
#include "text/read/parser.h"

/* With an index into Body.locals, stands for a value or block that is not defined yet. */
#define FORWARD_TAG 0x40000000u

typedef struct {
    Symbol symbol;
    TypeId type; /* LABEL_TYPE for a block. */
    uint32_t id; /* A Value or BlockId; 0 until it is defined. */
} Local;

enum { CACHED_CALL_WORDS = 14, CACHED_CALL_COUNT = 512 };

/* The parts of a call's signature, to find it again without interning its type and its attributes. */
typedef struct {
    SignatureId signature;
    uint32_t count, words[CACHED_CALL_WORDS];
} CachedCall;

typedef struct Body {
    BodyText *text;
    Function *function;
    uint32_t next_number;
    Vec(Local) locals;     /* The first stands for none. */
    NumberTable by_number; /* Indices into `locals`. */
    IdVec by_name;         /* The same, by StringId. An entry counts only if that local has the name. */
    IdVec block_numbers;
    Vec(UseOrder) use_orders, block_use_orders;

    /* Of the instruction being read. */
    Vec(DebugRecord) records;
    IdVec record_values, blocks, call_key;
    Vec(Bundle) bundles;
    Map lone_attachments;
    CachedCall calls[CACHED_CALL_COUNT];
} Body;

/* ---- body.c ---- */

Value read_typed_value(Parser *parser);
BlockId read_block_name(Parser *parser);

/* What follows the type `metadata` among the arguments of a call. */
Value read_metadata_argument(Parser *parser);

/* ---- instructions.c, calls.c ---- */

/* These push the operands on the parser's stack, and the blocks on Body.blocks. */
void read_instruction(Parser *parser, Inst *shape); /* Into a zeroed shape. */
Inst read_call(Parser *parser);

void push_block(Parser *parser); /* label %name */
void push_block_list(Parser *parser);
void push_argument(Parser *parser, TypeId type); /* A value, or metadata. */

/* ---- use_order.c ---- */

void check_local_use_orders(Parser *parser, const Function *function);
