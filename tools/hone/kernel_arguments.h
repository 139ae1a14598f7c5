/* A kernel's arguments as the command line spells them, and its buffers as text. */
#pragma once
#include "hone.h"

typedef struct {
    const char *name;
    uint32_t size;
    bool is_float, is_signed;
} ElementType;

/* Sets *type to that of the first part. Exits on an error. */
hone_kernel_argument parse_kernel_argument(const char *text, uint64_t seed, const ElementType **type);

/* Its elements, each after a space. One with undefined bits is `?`. */
void print_elements(const hone_kernel_argument *buffer, const ElementType *type);
