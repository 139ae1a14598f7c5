/* Which of clang's options hone can stand behind. */
#pragma once
#include "words.h"

/* For a job of `clang -cc1`. Exits, naming the flag, unless each is honoured or is known to be safe to ignore. */
void check_options(const Words *job, bool writes_assembly);

_Noreturn void refuse_option(const char *option);
