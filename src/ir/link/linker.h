/* The linker's state. It resolves every name before it copies anything, so nothing is ever copied and then replaced. */
#pragma once
#include "ir/function.h"
#include "ir/link/link.h"

typedef struct Linker Linker;

/* One input, and by its ids what each thing has become in the linked module, or 0. */
typedef struct {
    Linker *linker;
    Module *module;
    uint32_t *strings, *types, *constants, *attribute_sets, *attribute_lists, *signatures, *metadata, *attachments;
    Global **copies;         /* By serial. */
    uint32_t *first_members; /* By comdat: a member's serial + 1... */
    uint32_t *next_members;  /* ...and by serial the next. */
} LinkInput;

typedef struct {
    LinkInput *input;
    Global *global;
} Origin;

/* All the globals of one name that are not local. */
typedef struct {
    Origin chosen;
    Visibility visibility;
    UnnamedAddress unnamed_address;
    Alignment common_alignment;
    bool may_be_written;
    Vec(Origin) parts; /* Those with appending linkage. */
} LinkSymbol;

typedef struct {
    LinkInput *input; /* The one whose members are kept. */
    const Comdat *comdat;
    ComdatSelection selection;
} LinkComdat;

typedef struct {
    MetadataId node;
    uint32_t next_operand;
} MetadataStep;

struct Linker {
    Module *module;
    Arena *scratch;
    LinkOptions options;
    LinkInput *inputs;
    uint32_t input_count;

    Vec(LinkSymbol) symbols;
    Vec(LinkComdat) comdats;
    Map symbol_places, comdat_places; /* From a name to an index + 1. */
    Vec(Origin) unfinished;           /* Declared in the linked module, and yet to be defined. */

    Map structs_by_body, structs_by_name;
    uint32_t renamed_structs;
    Map identified_types;   /* From the identifier of a !DICompositeType to the node. */
    Vec(MetadataStep) path; /* This and the next two are room for import_metadata. */
    IdVec unpatched, operands;
};

_Noreturn void link_conflict(const LinkInput *input, const char *format, ...) PRINTF_LIKE(2, 3);
void link_warning(const LinkInput *input, Text message);

/* ---- resolve.c ---- */

void resolve_names(Linker *linker);
LinkSymbol *symbol_of(LinkInput *input, const Global *global); /* NULL for one that is local or has no name. */
LinkComdat *comdat_of(LinkInput *input, const Comdat *comdat);

/* It is the one that its name stands for, and its comdat is kept. */
bool is_chosen(LinkInput *input, const Global *global);

/* ---- link.c ---- */

/* What a reference to it becomes. The first call brings its definition in. */
Global *import_global(LinkInput *input, Global *global);

/* The same, but a definition that has lost its name to another module's is brought in as an internal one. */
Global *import_own_definition(LinkInput *input, Global *global);

/* ---- import.c and import_metadata.c. Each takes an id of the input to one of the linked module, and 0 to 0. ---- */

StringId import_string(LinkInput *input, StringId string);
TypeId import_type(LinkInput *input, TypeId type);
Value import_value(LinkInput *input, Value value);
Constant import_expression_head(LinkInput *input, const Constant *expression); /* All but the operands. */
AttributeListId import_attributes(LinkInput *input, AttributeListId id);
MetadataId import_metadata(LinkInput *input, MetadataId metadata);
AttachmentsId import_attachments(LinkInput *input, AttachmentsId list);
void import_body(LinkInput *input, const Function *body, Global *owner);

/* ---- named_metadata.c ---- */

void link_named_metadata(Linker *linker);
