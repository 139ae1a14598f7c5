/* With -flto the bitcode becomes one object. Without, as when rustc is the caller, each module becomes its own, so that
 * the next link can find most of them in the cache. */
#include "link.h"
#include "options.h"
#include "processes.h"
#include <stdlib.h>

static void check_link_options(const Link *link)
{
    for (size_t i = 0; i < link->plugin_options.count; i++)
        if (!matches(link->plugin_options.items[i], "O* mcpu=* jobs=* thinlto* cache-dir=* cache-policy=*"))
            refuse_option(FORMAT_WORD("-plugin-opt=%s", link->plugin_options.items[i]));
    const char *for_llvm = last_match(&link->command, "-mllvm* --mllvm* --lto-newpm-passes* --load-pass-plugin*");
    for (size_t i = 0; for_llvm && i < link->files.count; i++)
        if (link->files.items[i]->had_bitcode)
            refuse_option(FORMAT_WORD("-Wl,%s", for_llvm));
}

static Recipe recipe_for_link(const Invocation *invocation, const Link *link)
{
    const char *level = joined_value(&link->plugin_options, "O");
    level = level ? level : joined_value(&link->command, "--lto-O");
    level = level ? level : joined_value(&invocation->options, "-O");
    bool collects_sections = last_match(&link->command, "--gc-sections -gc-sections");
    Recipe recipe = {
        .optimizing.remarks = joined_value(&invocation->options, "-Rpass="),
        .optimizing.missed_remarks = joined_value(&invocation->options, "-Rpass-missed="),
        .compiling.cpu = joined_value(&link->plugin_options, "mcpu="),
        .compiling.position_independent = last_match(&link->command, "-pie --pie -shared --shared -Bshareable -r"),
        .compiling.function_sections = collects_sections || last_match(&invocation->options, "-ffunction-sections"),
        .compiling.data_sections = collects_sections || last_match(&invocation->options, "-fdata-sections"),
    };
    set_level(&recipe, level ? level : "2");
    return recipe;
}

typedef struct {
    const Words *names;
    bool is_found;
} Search;

static void look_for_definition(void *state, const hone_symbol *symbol)
{
    Search *search = state;
    for (size_t i = 0; i < search->names->count; i++)
        search->is_found |= symbol->is_defined && strcmp(symbol->name, search->names->items[i]) == 0;
}

static bool defines_any(const Input *bitcode, const Words *names)
{
    hone_context *context = open_context(1);
    hone_module *module;
    Search search = {.names = names};
    require_success(context, hone_read(context, bitcode->name, bitcode->bytes, bitcode->size, 0, &module));
    require_success(context, hone_list_symbols(module, look_for_definition, &search));
    hone_module_free(module);
    return search.is_found;
}

/* The linker wraps only references between objects, and hides only what it sees come from an archive. */
static bool must_stay_apart(const Link *link, const LinkFile *file, const Input *bitcode)
{
    return (file->is_archive && last_match(&link->command, "--exclude-libs* -exclude-libs*")) ||
           (link->wrapped.count && defines_any(bitcode, &link->wrapped));
}

/* Returns whether any bitcode is left for the whole program. */
static bool compile_members(const Link *link, const Recipe *recipe, bool is_lto)
{
    bool is_any_left = false;
    hone_context *context = NULL;
    for (size_t i = 0; i < link->files.count; i++) {
        const LinkFile *file = link->files.items[i];
        for (size_t j = 0; file->had_bitcode && j < file->members.count; j++) {
            Input *member = &file->members.items[j];
            if (kind_of_file(member) != FILE_BITCODE)
                continue;
            if (!is_lto || must_stay_apart(link, file, member))
                compile_member(member, recipe, &context);
            else
                is_any_left = true;
        }
    }
    return is_any_left;
}

/* Writes the file's native objects. Returns NULL if it has none. */
static const char *write_replacement(const LinkFile *file)
{
    Members objects = {0};
    for (size_t i = 0; i < file->members.count; i++)
        if (kind_of_file(&file->members.items[i]) == FILE_OBJECT)
            *APPEND(&objects) = file->members.items[i];
    const char *path = objects.count ? temporary_file(basename(file->path)) : NULL;
    if (path && file->is_archive)
        write_archive(path, &objects);
    else if (path)
        write_file(path, objects.items->bytes, objects.items->size);
    free(objects.items);
    return path;
}

int run_link_job(const Invocation *invocation, const Words *job)
{
    Link link = read_link(job);
    check_link_options(&link);
    Recipe recipe = recipe_for_link(invocation, &link);
    const char *whole = NULL;
    if (compile_members(&link, &recipe, invocation->is_lto))
        compile_whole_program(&link, &recipe, whole = temporary_file("whole-program.o"));
    for (size_t i = 0; i < link.files.count; i++)
        if (link.files.items[i]->had_bitcode)
            link.files.items[i]->replacement = write_replacement(link.files.items[i]);

    Words command = {0};
    for (size_t i = 0; i < link.command.count; i++) {
        const LinkFile *file = link.file_of_word[i];
        if (!file || !file->had_bitcode) {
            add_word(&command, link.command.items[i]);
            continue;
        }
        if (whole) /* In the first bitcode's place, so that all later libraries serve it. */
            add_word(&command, whole);
        whole = NULL;
        if (file->replacement)
            add_word(&command, file->replacement);
    }
    return run_program(&command);
}
