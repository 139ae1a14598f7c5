/* Chooses, among all the inputs, the comdat and the global that each name stands for. */
#include "ir/link/linker.h"

/* ---- Comdats ---- */

LinkComdat *comdat_of(LinkInput *input, const Comdat *comdat)
{
    Linker *linker = input->linker;
    return &linker->comdats.items[map_get(&linker->comdat_places, key_pair(1, import_string(input, comdat->name))) - 1];
}

/* The variable that has the comdat's name, whose size or contents decide. */
static const Global *comdat_key(const LinkInput *input, const Comdat *comdat)
{
    Text name = string_text(input->module, comdat->name);
    const Global *key = find_global(input->module, name);
    while (key && key->kind == GLOBAL_ALIAS)
        key = as_global(input->module, key->initializer);
    if (!key || key->kind != GLOBAL_VARIABLE || is_declaration(key))
        link_conflict(input, "the comdat $" TEXT_FORMAT " is chosen by its data, but no variable has its name",
                      TEXT_ARGUMENT(name));
    return key;
}

static uint64_t size_of_variable(const LinkInput *input, const Global *variable)
{
    return allocation_size(input->module, variable->value_type);
}

static _Noreturn void comdat_conflict(const LinkComdat *rival, const LinkComdat *kept, const char *what)
{
    link_conflict(rival->input, "the comdat $" TEXT_FORMAT " has another %s in " TEXT_FORMAT,
                  TEXT_ARGUMENT(string_text(rival->input->module, rival->comdat->name)), what,
                  TEXT_ARGUMENT(kept->input->module->identifier));
}

static bool is_any_or_largest(ComdatSelection selection)
{
    return selection == COMDAT_ANY || selection == COMDAT_LARGEST;
}

static void choose_comdat(LinkComdat *kept, LinkComdat rival)
{
    if (kept->selection != rival.selection) {
        if (!is_any_or_largest(kept->selection) || !is_any_or_largest(rival.selection))
            comdat_conflict(&rival, kept, "selection kind");
        kept->selection = rival.selection = COMDAT_LARGEST;
    }
    if (kept->selection != COMDAT_LARGEST && kept->selection != COMDAT_SAME_SIZE)
        return;
    uint64_t kept_size = size_of_variable(kept->input, comdat_key(kept->input, kept->comdat));
    uint64_t rival_size = size_of_variable(rival.input, comdat_key(rival.input, rival.comdat));
    if (kept->selection == COMDAT_SAME_SIZE && rival_size != kept_size)
        comdat_conflict(&rival, kept, "size");
    if (rival_size > kept_size)
        *kept = rival;
}

static void resolve_comdats(LinkInput *input)
{
    Linker *linker = input->linker;
    for_each (comdat, &input->module->comdats) {
        if (!input->first_members[(*comdat)->index])
            continue;
        LinkComdat rival = {input, *comdat, (*comdat)->selection};
        uint32_t *place =
            map_slot(linker->scratch, &linker->comdat_places, key_pair(1, import_string(input, (*comdat)->name)));
        if (*place) {
            choose_comdat(&linker->comdats.items[*place - 1], rival);
        } else {
            vec_push(linker->scratch, &linker->comdats, rival);
            *place = linker->comdats.count;
        }
    }
}

/* Contents may hold addresses, so they can be compared only once names are resolved. */
static void check_exact_matches(LinkInput *input)
{
    for_each (comdat, &input->module->comdats) {
        if ((*comdat)->selection != COMDAT_EXACT_MATCH || !input->first_members[(*comdat)->index])
            continue;
        const LinkComdat *kept = comdat_of(input, *comdat);
        if (kept->input != input && import_value(input, comdat_key(input, *comdat)->initializer) !=
                                        import_value(kept->input, comdat_key(kept->input, kept->comdat)->initializer))
            comdat_conflict(&(LinkComdat){.input = input, .comdat = *comdat}, kept, "value");
    }
}

static bool is_in_dropped_comdat(LinkInput *input, const Global *global)
{
    const LinkComdat *kept = global->comdat ? comdat_of(input, global->comdat) : NULL;
    return kept && kept->input != input && kept->selection != COMDAT_NO_DEDUPLICATE;
}

/* ---- Globals ---- */

/* The strongest wins, and of equals the first. */
typedef enum {
    WEAK_REFERENCE,
    REFERENCE,
    COPY_OF_DEFINITION,
    DROPPED_DEFINITION,
    DISCARDABLE_DEFINITION,
    WEAK_DEFINITION,
    COMMON_DEFINITION,
    STRONG_DEFINITION,
} Strength;

static Strength strength_of(Origin origin)
{
    if (is_declaration(origin.global))
        return origin.global->linkage == LINKAGE_EXTERN_WEAK ? WEAK_REFERENCE : REFERENCE;
    if (is_in_dropped_comdat(origin.input, origin.global))
        return DROPPED_DEFINITION;
    switch (origin.global->linkage) {
    case LINKAGE_AVAILABLE_EXTERNALLY: return COPY_OF_DEFINITION;
    case LINKAGE_LINKONCE:
    case LINKAGE_LINKONCE_ODR: return DISCARDABLE_DEFINITION;
    case LINKAGE_WEAK:
    case LINKAGE_WEAK_ODR: return WEAK_DEFINITION;
    case LINKAGE_COMMON: return COMMON_DEFINITION;
    default: return STRONG_DEFINITION;
    }
}

static bool wins_over(Origin rival, Origin chosen)
{
    Strength strength = strength_of(rival), chosen_strength = strength_of(chosen);
    bool rival_appends = rival.global->linkage == LINKAGE_APPENDING,
         chosen_appends = chosen.global->linkage == LINKAGE_APPENDING;
    bool are_both_defined = strength > REFERENCE && chosen_strength > REFERENCE;
    bool are_both_strong = strength == STRONG_DEFINITION && chosen_strength == STRONG_DEFINITION;
    if (are_both_defined && (rival_appends != chosen_appends || (are_both_strong && !rival_appends)))
        link_conflict(rival.input, "@" TEXT_FORMAT " is already defined in " TEXT_FORMAT,
                      TEXT_ARGUMENT(global_name(rival.input->module, rival.global)),
                      TEXT_ARGUMENT(chosen.input->module->identifier));
    if (strength == COMMON_DEFINITION && chosen_strength == COMMON_DEFINITION)
        return size_of_variable(rival.input, rival.global) > size_of_variable(chosen.input, chosen.global);
    return strength > chosen_strength;
}

/* The linked global may promise only what every module's does, and is as hidden as any asks. */
static void merge_properties(LinkSymbol *symbol, const Global *global)
{
    if (symbol->visibility != VISIBILITY_HIDDEN && global->visibility != VISIBILITY_DEFAULT)
        symbol->visibility = global->visibility;
    if (symbol->unnamed_address != ADDRESS_SIGNIFICANT && global->unnamed_address != ADDRESS_UNNAMED)
        symbol->unnamed_address = global->unnamed_address;
    if (global->linkage == LINKAGE_COMMON)
        symbol->common_alignment = (Alignment)max_unsigned(symbol->common_alignment, global->alignment);
    symbol->may_be_written |= !global->is_constant;
}

static void resolve_global(Origin origin)
{
    Linker *linker = origin.input->linker;
    uint32_t *place =
        map_slot(linker->scratch, &linker->symbol_places, import_string(origin.input, origin.global->name));
    if (!*place) {
        vec_push(linker->scratch, &linker->symbols, (LinkSymbol){origin, .unnamed_address = ADDRESS_UNNAMED});
        *place = linker->symbols.count;
    }
    LinkSymbol *symbol = &linker->symbols.items[*place - 1];
    if (symbol->chosen.global != origin.global && wins_over(origin, symbol->chosen))
        symbol->chosen = origin;
    merge_properties(symbol, origin.global);
    if (origin.global->linkage == LINKAGE_APPENDING)
        vec_push(linker->scratch, &symbol->parts, origin);
}

static bool has_symbol(const Global *global)
{
    return global->name && !has_local_linkage(global);
}

LinkSymbol *symbol_of(LinkInput *input, const Global *global)
{
    Linker *linker = input->linker;
    return has_symbol(global)
               ? &linker->symbols.items[map_get(&linker->symbol_places, import_string(input, global->name)) - 1]
               : NULL;
}

bool is_chosen(LinkInput *input, const Global *global)
{
    const LinkSymbol *symbol = symbol_of(input, global);
    return (!symbol || symbol->chosen.global == global) && !is_in_dropped_comdat(input, global);
}

void resolve_names(Linker *linker)
{
    LinkInput *end = linker->inputs + linker->input_count;
    for (LinkInput *input = linker->inputs; input != end; input++)
        resolve_comdats(input);
    for (LinkInput *input = linker->inputs; input != end; input++)
        for_each (global, &input->module->globals)
            if (has_symbol(*global))
                resolve_global((Origin){input, *global});
    for (LinkInput *input = linker->inputs; input != end; input++)
        check_exact_matches(input);
}
