/* Stand-ins for functions of the C and C++ libraries. They reach memory through the machine's own checks. */
#pragma once
#include "interpret/machine.h"

typedef struct Model {
    const char *name;
    const char *prototype; /* Result, colon, parameters: v void, i integer, f real, p pointer, and . for the rest. */
    void (*run)(Machine *machine, const Call *call, int variant);
    int variant;
} Model;

/* Each table ends with an empty entry. These need nothing of the host but `print`, so validation uses them too. */
extern const Model heap_models[], string_models[], math_models[], output_models[];

/* Runs the callee's model, from those tables or from a list of more that ends in NULL. False if it has none. */
bool call_model(Machine *machine, const Call *call, const Model *const *more_tables);

/* Arguments, which must be defined. */
uint64_t unsigned_argument(Machine *machine, const Call *call, uint32_t index);
int64_t signed_argument(Machine *machine, const Call *call, uint32_t index);
Cell pointer_argument(Machine *machine, const Call *call, uint32_t index);

uint8_t load_byte(Machine *machine, Cell pointer, uint64_t offset);

/* Up to a NUL or `limit` bytes, whichever is first. The copy is in scratch memory, and ends in a NUL. */
Text load_string(Machine *machine, Cell pointer, uint64_t limit);
void store_text(Machine *machine, Cell pointer, Text text);

Cell allocate_on_heap(Machine *machine, uint64_t size, uint64_t alignment, Content content);
void free_on_heap(Machine *machine, const Cell *pointer);
