/* Link-time optimization. The linker's resolution of symbols is played through to find the members of archives that the
 * program needs. Their modules are joined, and every definition that no native code could name becomes internal. */
#include "link.h"
#include "processes.h"
#include <search.h>
#include <stdlib.h>

/* The back end may call these where the IR does not. */
static const char LATE_CALLS[] = "mem* bcmp strlen strchr strcpy stpcpy puts putchar fputs fputc fwrite calloc __* "
                                 "_Unwind_Resume sqrt* sin* cos* exp* log* pow* fmod* fma* fmin* floor* ceil* trunc* "
                                 "round* rint* nearbyint* lrint* llrint* lround* llround* ldexp* frexp*";
static const char LATE_ROOTS[] = "_start memcpy memmove memset memcmp bcmp __stack_chk_fail";

typedef struct {
    const Input *file;
    hone_module *module; /* NULL if it is native. */
    bool is_lazy, is_loaded;
} Unit;

typedef struct {
    const char *name;
    Unit *provider; /* The first library or member of an archive that defines it. */
    bool is_defined, is_wanted;
    bool is_named_outside; /* By native code, an option or a script. */
} Symbol;

typedef struct {
    hone_context *context;
    struct {
        Unit *items;
        size_t count, capacity;
    } units;
    struct {
        Symbol **items;
        size_t count, capacity;
    } wanted;
    void *symbols; /* A tree, by name. */
    Unit *current;
    bool exports_visible, exports_hidden;
} Resolver;

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const Symbol *)a)->name, ((const Symbol *)b)->name);
}

/* Whatever its version, as in name@@VERSION. */
static Symbol *symbol_named(Resolver *resolver, const char *name)
{
    size_t length = strcspn(name, "@");
    Symbol *fresh = resize(NULL, sizeof *fresh + length + 1, 1);
    char *copy = memcpy(fresh + 1, name, length);
    copy[length] = '\0';
    *fresh = (Symbol){.name = copy};
    Symbol **found = tsearch(fresh, &resolver->symbols, compare_symbols);
    if (!found)
        die("out of memory");
    if (*found != fresh)
        free(fresh);
    return *found;
}

static void want(Resolver *resolver, Symbol *symbol)
{
    if (!symbol->is_wanted)
        *APPEND(&resolver->wanted) = symbol;
    symbol->is_wanted = true;
}

static void list_symbols(Resolver *resolver, Unit *unit, hone_symbol_function *take)
{
    resolver->current = unit;
    if (unit->module)
        require_success(resolver->context, hone_list_symbols(unit->module, take, resolver));
    else
        list_elf_symbols(unit->file, take, resolver);
}

static void offer_symbol(void *state, const hone_symbol *given)
{
    Resolver *resolver = state;
    Symbol *symbol = symbol_named(resolver, given->name);
    symbol->is_named_outside |= !resolver->current->module;
    if (given->is_defined && !symbol->provider)
        symbol->provider = resolver->current;
}

/* A shared library's definition does not keep out that of an archive before it. */
static void load_symbol(void *state, const hone_symbol *given)
{
    Resolver *resolver = state;
    Symbol *symbol = symbol_named(resolver, given->name);
    if (given->is_defined)
        symbol->is_defined |= kind_of_file(resolver->current->file) != FILE_SHARED;
    else if (!given->is_weak)
        want(resolver, symbol);
}

static void load(Resolver *resolver, Unit *unit)
{
    unit->is_loaded = true;
    list_symbols(resolver, unit, load_symbol);
}

static void add_units(Resolver *resolver, const LinkFile *file)
{
    for (size_t i = 0; i < file->members.count; i++) {
        Unit unit = {&file->members.items[i], .is_lazy = file->is_lazy};
        FileKind kind = kind_of_file(unit.file);
        if (kind == FILE_BITCODE)
            require_success(resolver->context, hone_read(resolver->context, unit.file->name, unit.file->bytes,
                                                         unit.file->size, 0, &unit.module));
        if (kind != FILE_OTHER)
            *APPEND(&resolver->units) = unit;
    }
}

static void want_names(Resolver *resolver, const Words *names)
{
    for (size_t i = 0; i < names->count; i++) {
        Symbol *symbol = symbol_named(resolver, names->items[i]);
        symbol->is_named_outside = true;
        want(resolver, symbol);
    }
}

static void resolve(Resolver *resolver, const Link *link)
{
    for (size_t i = 0; i < link->files.count; i++)
        add_units(resolver, link->files.items[i]);
    for (size_t i = 0; i < resolver->units.count; i++) {
        Unit *unit = &resolver->units.items[i];
        list_symbols(resolver, unit, offer_symbol);
        if (!unit->is_lazy)
            load(resolver, unit);
    }
    Words roots = split_words(&(const char *){LATE_ROOTS}, false);
    want_names(resolver, &roots);
    want_names(resolver, &link->names);
    for (size_t i = 0; i < resolver->wanted.count; i++) {
        const Symbol *symbol = resolver->wanted.items[i];
        if (!symbol->is_defined && symbol->provider && !symbol->provider->is_loaded)
            load(resolver, symbol->provider);
    }
}

/* A version script can only narrow what is visible, and the linker applies it. */
static bool is_needed_outside(void *state, const hone_symbol *symbol)
{
    Resolver *resolver = state;
    return (symbol->is_hidden ? resolver->exports_hidden : resolver->exports_visible) ||
           symbol_named(resolver, symbol->name)->is_named_outside || matches(symbol->name, LATE_CALLS);
}

static hone_module *join_loaded_modules(const Resolver *resolver)
{
    hone_module **modules = allocate(resolver->units.count, sizeof(hone_module *)), *joined;
    uint32_t count = 0;
    for (size_t i = 0; i < resolver->units.count; i++)
        if (resolver->units.items[i].module && resolver->units.items[i].is_loaded)
            modules[count++] = resolver->units.items[i].module;
    require_success(resolver->context, hone_link(resolver->context, modules, count, 0, &joined));
    for (size_t i = 0; i < resolver->units.count; i++)
        if (resolver->units.items[i].module)
            hone_module_free(resolver->units.items[i].module);
    return keep_until_exit(joined);
}

void compile_whole_program(const Link *link, const Recipe *recipe, const char *output)
{
    bool is_partial = last_match(&link->command, "-r -i --relocatable");
    Resolver resolver = {
        .context = open_context(claim_threads()),
        .exports_hidden = is_partial,
        .exports_visible = is_partial || last_match(&link->command, "-shared --shared -Bshareable -E -export-dynamic* "
                                                                    "--export-dynamic* -dynamic-list* --dynamic-list*"),
    };
    resolve(&resolver, link);
    hone_module *program = join_loaded_modules(&resolver);
    require_success(resolver.context, hone_internalize(program, is_needed_outside, &resolver));
    tdestroy(resolver.symbols, free);
    free(resolver.units.items);
    free(resolver.wanted.items);
    follow_recipe(recipe, resolver.context, program, output);
}
