/* `internalize`: for a whole program, or a library whose interface is listed as shell patterns between commas. */
#include "ir/internalize.h"
#include "opt/pass.h"
#include "support/words.h"
#include <fnmatch.h>

static void export_matching(const Module *module, const char *pattern, BitSet *exported)
{
    for_each (global, &module->globals)
        if (fnmatch(pattern, global_name(module, *global).bytes, 0) == 0)
            bitset_add(exported, (*global)->serial);
}

bool run_internalize(Pass *pass)
{
    BitSet exported = bitset_new(pass->scratch, pass->module->all_globals.count);
    for (Text list = pass_list_setting(pass, "internalize-public-api-list"); list.length;) {
        Text word = take_until(&list, ',');
        const char *pattern = arena_format(pass->scratch, TEXT_FORMAT, TEXT_ARGUMENT(word)).bytes;
        const Global *named = find_global(pass->module, word);
        if (named)
            bitset_add(&exported, named->serial);
        if (strpbrk(pattern, "*?["))
            export_matching(pass->module, pattern, &exported);
    }
    return internalize(pass->module, exported, pass->scratch);
}
