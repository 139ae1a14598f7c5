/* KCFI: a hash of its type stands before each function, and an indirect call checks it first. */
#pragma once
#include "codegen/object/compiled.h"
#include "target/x86/instruction.h"

enum { TYPE_HASH_SIZE = 4 };

/* Operand.modifiers of an immediate that a call through r11 is to find before its callee. */
enum { IS_TYPE_HASH = IS_UNNAMED << 1 };

/* False if the call has no "kcfi" bundle. */
bool expected_type_hash(const Function *function, Value call, uint32_t *hash);

/* Appends the function's own, if it has one, padded so that its entry stays aligned after `nop_count` more bytes. */
void put_type_hash(Compilation *compilation, uint32_t nop_count, uint32_t alignment);
