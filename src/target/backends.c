/* Picks the back end for a target triple. */
#include "support/words.h"
#include "target/gcn/backend.h"
#include "target/target.h"
#include "target/x86/backend.h"

/* The systems that take ELF objects and the System V conventions, with 64-bit pointers. */
static bool is_system_v(Text rest)
{
    static const char *const others[] = {"darwin", "macos", "ios",  "tvos",  "watchos", "win",     "mingw", "cygwin",
                                         "uefi",   "msvc",  "coff", "macho", "gnux32",  "muslx32", "nacl"};
    while (rest.length) {
        Text part = take_until(&rest, '-');
        for (size_t i = 0; i < COUNT_OF(others); i++)
            if (text_starts_with(part, text_from(others[i])))
                return false;
    }
    return true;
}

const Backend *backend_for_triple(Text triple)
{
    Text machine = take_until(&triple, '-');
    if (is_one_of(machine, "x86_64 amd64") && is_system_v(triple))
        return &x86_backend;
    return text_is(machine, "amdgcn") ? &gcn_backend : NULL;
}
