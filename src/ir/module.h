/* A module owns all that its functions refer to. Its interned tables may be read and added to from any thread. */
#pragma once
#include "ir/data_layout.h"
#include "support/interner.h"
#include "support/map.h"
#include "support/recycler.h"

typedef enum {
    COMDAT_ANY,
    COMDAT_EXACT_MATCH,
    COMDAT_LARGEST,
    COMDAT_NO_DEDUPLICATE,
    COMDAT_SAME_SIZE
} ComdatSelection;

typedef struct {
    StringId name;
    ComdatSelection selection;
    uint32_t index; /* In Module.comdats. */
} Comdat;

typedef struct {
    StringId name;
    IdVec operands; /* MetadataIds, in Module.arena. */
} NamedMetadata;

typedef Vec(Global *) GlobalVec;

/* Integers from SMALL_INT_FIRST on, of the types i1 to i64, are found without hashing. */
enum { SMALL_INT_TYPES = 5, SMALL_INT_FIRST = -128, SMALL_INT_COUNT = 640 };

struct Module {
    Interner strings, types, constants, attribute_sets, attribute_lists, signatures, sync_scopes, metadata, attachments;
    Value small_ints[SMALL_INT_TYPES][SMALL_INT_COUNT];

    Recycler bodies; /* The memory of functions. */

    Text identifier; /* The name of the file that it was read from. */
    Text source_filename, triple, layout_text, inline_assembly;
    DataLayout layout;

    GlobalVec globals; /* Variables, functions, aliases and ifuncs. Order matters only within a kind. */
    Vec(Comdat *) comdats;
    Vec(NamedMetadata) named_metadata;

    const struct Target *target; /* What the optimizer knows of the machine; see analysis/target.h. */
    uint32_t work_limit_cap;
    bool skips_local_names; /* Its reader need not keep them. */

    /* The rest is guarded by `lock` while threads run. */
    Lock lock;
    Arena arena;
    GlobalVec all_globals;   /* Every one ever made, erased or not, by Global.serial. */
    GlobalVec added_globals; /* Made by passes, and waiting for commit_added_globals. */
    IdVec symbols;           /* By name: serial + 1. */
    Map comdat_names;        /* From name to index + 1. */
    uint32_t rename_count;
    bool has_unswept_globals;
    bool has_size_expressions; /* See is_size_expression. Any thread may set it. */
};

/* Strings that every module holds under fixed ids: the kinds of metadata attachment, and operand bundle tags. */
enum {
    KNOWN_STRINGS_BEFORE_FIRST,
#define KNOWN_STRING(name, text) name,
#include "ir/known_strings.def"
    KNOWN_STRINGS_END
};

/* Stores the new module in `*module` before anything can fail, so that the caller can always free it. */
void module_create(Module **created);
void module_free(Module *module);

/* The empty text is NO_STRING. */
StringId intern_string(Module *module, Text text);
StringId find_string(const Module *module, Text text); /* NO_STRING if it was never interned. */

/* A NUL follows the bytes. */
static inline Text string_text(const Module *module, StringId string)
{
    if (string == NO_STRING)
        return TEXT("");
    const char *bytes = interned(&module->strings, string);
    return (Text){bytes, interned_size(bytes)};
}

/* A copy that lives as long as the module. */
Text module_keep_text(Module *module, Text text);

/* Must come before any type's size is asked for. Returns what is wrong with the string, or NULL. */
const char *module_set_layout(Module *module, Text text);

Comdat *find_comdat(const Module *module, StringId name);
Comdat *get_comdat(Module *module, StringId name); /* Made if absent. */

NamedMetadata *find_named_metadata(const Module *module, Text name);
NamedMetadata *get_named_metadata(Module *module, Text name); /* Made if absent. The pointer lasts until the next. */

/* The system scope, which has no name, is 0. */
uint32_t intern_sync_scope(Module *module, StringId name);
StringId sync_scope_name(const Module *module, uint32_t scope);

/* Every bounded search passes its named limit through here, so that tests can make it give up early. */
static inline uint32_t work_limit(const Module *module, uint32_t limit)
{
    return limit < module->work_limit_cap ? limit : module->work_limit_cap;
}
