/* Finds where things stand in a module's text, by its tokens alone. The IR itself keeps no positions. */
#pragma once
#include "ir/global.h"
#include "support/vec.h"

/* A name without its sigil and quotes, or a word. */
typedef struct {
    size_t offset, size;
    char sigil;
    bool is_quoted;
} Place;

/* Goes on after any fault, from the next line. `kind` is "function", "label", "value" and so on. */
typedef void DefinitionFunction(void *state, Place name, const char *kind);
void scan_definitions(Text source, Arena *arena, DefinitionFunction *found, void *state);

/* A place of size 0 is absent. */
typedef struct {
    size_t start;
    Place label, result, opcode;
    uint32_t first_name, name_count; /* In BodyPlaces.names: the locals and globals after the opcode. */
} InstructionPlace;

typedef struct {
    Vec(InstructionPlace) instructions; /* In layout order. */
    Vec(Place) names;
} BodyPlaces;

/* For text that parses. One finder serves all its functions. */
typedef struct PlaceFinder PlaceFinder;
PlaceFinder *place_finder_new(Text source, Arena *arena);
BodyPlaces locate_body(const PlaceFinder *finder, const Global *function, Arena *arena);

/* With its escapes decoded. */
Text place_text(Text source, Place place, Arena *arena);

/* The offset of an upgraded function's instruction, counted from 0 in layout order, for the verifier's messages. */
size_t locate_instruction(Text source, const Global *function, uint32_t ordinal);
