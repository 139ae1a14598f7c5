/* The files that a linker reads: ELF objects and libraries, bitcode, and archives of them. */
#pragma once
#include "words.h"

typedef enum { FILE_OTHER, FILE_OBJECT, FILE_SHARED, FILE_BITCODE, FILE_ARCHIVE } FileKind;

FileKind kind_of_file(const Input *file);

/* Reports the global symbols of an object, or the dynamic ones of a shared library. What is malformed is skipped, and
 * left for the linker to report. */
void list_elf_symbols(const Input *file, hone_symbol_function *take, void *state);

typedef struct {
    Input *items;
    size_t count, capacity;
} Members;

/* Of a regular or thin archive. Each is named ARCHIVE(MEMBER). The caller frees `items`. */
Members read_archive(const Input *archive);

/* Of ELF objects, with an index. */
void write_archive(const char *path, const Members *members);
