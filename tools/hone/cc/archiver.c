/* CMake takes the "hone-" of hone-cc for a toolchain's prefix, and then wants hone-llvm-ar and hone-llvm-ranlib for
 * archives of bitcode. Failing those it may pick an llvm-ar that is too old to read it. */
#include "processes.h"

/* The system's tool may leave bitcode out of the index, but hone's links do not read that. */
void become_archiver(const char *tool, int count, char **arguments)
{
    const char *matching = FORMAT_WORD("llvm-%s-22", tool);
    Words command = {0};
    add_word(&command, is_on_path(matching) ? matching : tool);
    add_words(&command, (const char *const *)arguments, (size_t)count);
    become_program(&command);
}
