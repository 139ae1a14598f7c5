/* Linking. hone compiles all the bitcode that a linker's command names, so that the linker sees none. */
#pragma once
#include "invocation.h"
#include "objects.h"
#include "recipe.h"

typedef struct {
    const char *path;
    Members members; /* Of an archive; otherwise the file itself. */
    bool is_archive;
    bool is_lazy;     /* Members are taken only if they are needed. */
    bool had_bitcode; /* Then the linker gets `replacement` instead. */
    const char *replacement;
} LinkFile;

typedef struct {
    Words command; /* Without the plugin's options. */
    struct {
        LinkFile **items;
        size_t count, capacity;
    } files;
    LinkFile **file_of_word; /* For each word of the command; mostly NULL. */
    Words names;             /* The symbols that options and scripts may mean. */
    Words wrapped;           /* By --wrap. */
    Words plugin_options;    /* What follows each -plugin-opt=. */
} Link;

/* Finds and opens the inputs, those that linker scripts name too. Any that is missing is the linker's to report. */
Link read_link(const Words *job);

/* Replaces bitcode by its object, from the cache if it is there. Opens the context when it first needs one. */
void compile_member(Input *member, const Recipe *recipe, hone_context **context);

/* Joins the bitcode that the link needs, optimizes it as a whole, and writes one object. */
void compile_whole_program(const Link *link, const Recipe *recipe, const char *output);

/* Returns the linker's exit status. */
int run_link_job(const Invocation *invocation, const Words *job);
