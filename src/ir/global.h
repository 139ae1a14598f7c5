/* Variables, functions, aliases and ifuncs, and the module's table of their names. */
#pragma once
#include "ir/attributes.h"
#include "ir/constant.h"
#include "ir/intrinsics.h"
#include "ir/metadata.h"

typedef enum __attribute__((packed)) { GLOBAL_VARIABLE, GLOBAL_FUNCTION, GLOBAL_ALIAS, GLOBAL_IFUNC } GlobalKind;

typedef enum __attribute__((packed)) {
    LINKAGE_EXTERNAL,
    LINKAGE_AVAILABLE_EXTERNALLY,
    LINKAGE_LINKONCE,
    LINKAGE_LINKONCE_ODR,
    LINKAGE_WEAK,
    LINKAGE_WEAK_ODR,
    LINKAGE_APPENDING,
    LINKAGE_INTERNAL,
    LINKAGE_PRIVATE,
    LINKAGE_EXTERN_WEAK,
    LINKAGE_COMMON,
    LINKAGE_COUNT,
} Linkage;

/* The next four have the numbers that bitcode gives them. */
typedef enum __attribute__((packed)) { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED } Visibility;
typedef enum __attribute__((packed)) { DLL_NONE, DLL_IMPORT, DLL_EXPORT } DllStorage;
typedef enum __attribute__((packed)) { ADDRESS_SIGNIFICANT, ADDRESS_UNNAMED, ADDRESS_LOCALLY_UNNAMED } UnnamedAddress;
typedef enum __attribute__((packed)) {
    NOT_THREAD_LOCAL,
    TLS_GENERAL_DYNAMIC,
    TLS_LOCAL_DYNAMIC,
    TLS_INITIAL_EXEC,
    TLS_LOCAL_EXEC,
} ThreadLocalMode;

enum { SANITIZE_NO_ADDRESS = 1, SANITIZE_NO_HWADDRESS = 2, SANITIZE_MEMTAG = 4, SANITIZE_ADDRESS_DYNINIT = 8 };
enum { CONVENTION_C = 0, CONVENTION_FAST = 8, CONVENTION_COLD = 9 };

struct Global {
    GlobalKind kind;
    Linkage linkage;
    Visibility visibility;
    DllStorage dll_storage;
    ThreadLocalMode thread_local_mode;
    UnnamedAddress unnamed_address;
    Alignment alignment;
    bool is_dso_local; /* Set also where linkage or visibility implies it. */
    bool is_constant, is_externally_initialized;
    bool is_erased;
    uint8_t sanitizer_flags;
    uint8_t code_model; /* As in bitcode: 0 is none, then tiny, small, kernel, medium, large. */
    Intrinsic intrinsic;
    uint16_t library_function; /* A cache for analysis/library.h. */
    uint16_t calling_convention;

    StringId name;     /* NO_STRING for @0, @1... */
    Value value;       /* Its address, as a constant. */
    TypeId value_type; /* What a variable holds, or a function's type. */
    uint32_t serial;   /* Dense and unchanging, for side tables. It depends on scheduling: never order by it. */
    Value initializer; /* Also an alias's target and an ifunc's resolver. */
    Value personality, prefix, prologue;
    AttributeListId attributes; /* A variable's are at FUNCTION_PLACE. */
    AttachmentsId attachments;  /* !dbg too. A kind may repeat. */
    StringId section, partition, garbage_collector;
    Comdat *comdat;
    Function *body;

    const Global *added_by; /* The function whose pass made this variable; see add_private_constant. */
    size_t source_offset;   /* For messages; NO_OFFSET if it was not read from text. */
};

static inline Text global_name(const Module *module, const Global *global)
{
    return string_text(module, global->name);
}

static inline bool is_declaration(const Global *global)
{
    return global->kind == GLOBAL_FUNCTION ? !global->body : !global->initializer;
}

static inline bool is_defined_for_linker(const Global *global)
{
    return !is_declaration(global) && global->linkage != LINKAGE_AVAILABLE_EXTERNALLY;
}

static inline bool has_local_linkage(const Global *global)
{
    return global->linkage == LINKAGE_INTERNAL || global->linkage == LINKAGE_PRIVATE;
}

static inline bool is_implicitly_dso_local(const Global *global)
{
    return has_local_linkage(global) ||
           (global->visibility != VISIBILITY_DEFAULT && global->linkage != LINKAGE_EXTERN_WEAK);
}

static inline bool has_function_attribute(const Module *module, const Global *function, AttributeKind kind)
{
    return list_has(module, function->attributes, FUNCTION_PLACE, kind);
}

/* The linker or loader may put a definition that behaves differently in its place. */
bool is_interposable(const Module *module, const Global *global);

/* This very body is what runs, so what is inferred from it holds. False for ODR linkage. */
bool has_exact_definition(const Module *module, const Global *global);

/* The initializer is what the variable holds when the program starts. */
bool has_definitive_initializer(const Module *module, const Global *variable);

/* Nothing outside the module needs this definition. */
bool is_discardable(const Global *global);

/* How an entry in !llvm.module.flags combines with another module's. */
enum {
    MERGE_ERROR = 1,
    MERGE_WARNING,
    MERGE_REQUIRE,
    MERGE_OVERRIDE,
    MERGE_APPEND,
    MERGE_APPEND_UNIQUE,
    MERGE_MAX,
    MERGE_MIN,
};

/* The value of an entry in !llvm.module.flags, or NO_METADATA. */
MetadataId module_flag(const Module *module, Text name);

/* ---- For one thread at a time ---- */

/* Made with external linkage, and in no list: append_global gives it its place. The name must be free. */
Global *new_global(Module *module, GlobalKind kind, StringId name, TypeId value_type, uint32_t address_space);
void append_global(Module *module, Global *global);
Global *find_global(const Module *module, Text name);

/* Adds a numeric suffix if the name is taken. */
void rename_global(Module *module, Global *global, Text name);
void set_linkage(Global *global, Linkage linkage); /* With what a local linkage implies. */

/* Frees the name and the body. The global stays in Module.globals until sweep_erased_globals. */
void erase_global(Module *module, Global *global);
void sweep_erased_globals(Module *module);

/* Metadata and debug records do not keep a global alive. This takes the erased ones out of them, before writing. */
void forget_erased_globals(Module *module, Arena *scratch);

/* ---- For passes, on any thread ---- */

/* The function of that name, declared if need be. NULL if the name belongs to something of another type. */
Global *declare_function(Module *module, Text name, TypeId type, AttributeListId attributes);

/* A private, unnamed_addr constant for the use of `user`. `name` gets a suffix later if it is taken. */
Global *add_private_constant(Module *module, const Global *user, Text name, Value initializer, Alignment alignment);

/* Appends what those two made, in an order that does not depend on scheduling. */
void commit_added_globals(Module *module);

/* Gives the function a string attribute, in place of any with that key. */
void set_function_string(Module *module, Global *function, Text key, Text value);
void default_function_string(Module *module, Global *function, Text key, Text value); /* Unless it has the key. */

/* Replaces any flag of that name. Modules that disagree on it cannot be linked. */
void set_module_flag(Module *module, Text name, Value value);
