/* What a pointer is derived from, and what is known of the memory there. */
#pragma once
#include "ir/call.h"

/* An instruction or constant expression seen as a getelementptr. */
typedef struct {
    TypeId element;
    Flags flags;
    IdSpan operands; /* The pointer, then the indices. */
} GepView;

bool match_gep(const Function *function, Value value, GepView *gep);

/* The bytes that a scalar getelementptr adds, if all its indices are constant. They are not yet wrapped to the index
 * width. */
bool gep_constant_offset(Module *module, const GepView *gep, int64_t *offset);

typedef struct {
    Value base;
    int64_t offset;
    bool is_inbounds; /* Every step was. */
} PointerOffset;

PointerOffset strip_constant_offsets(const Function *function, Value pointer);

/* The argument that a call gives back, perhaps with other bits or tags; or NO_VALUE. */
Value pointer_passed_through(const Function *function, Value call);

/* Looks through any getelementptr and cast, as far as a work limit allows. */
Value underlying_object(const Function *function, Value pointer);

/* A fixed-size alloca in the entry block. */
bool is_static_alloca(const Function *function, Value value);
bool alloca_size(const Function *function, Value alloca, uint64_t *size);

/* Whether address 0 may hold an object for pointers of this type. */
bool null_is_valid(const Function *function, TypeId pointer);

/* Undef, poison, or a null that holds no object. */
bool is_invalid_address(const Function *function, Value pointer);

/* From allocas, globals, attributes and metadata, through constant offsets. They hold wherever the pointer does. */
uint64_t dereferenceable_bytes(const Function *function, Value pointer);
Alignment known_alignment(const Function *function, Value pointer);
bool is_safe_to_load(const Function *function, Value pointer, TypeId type, Alignment alignment);
