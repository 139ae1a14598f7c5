/* A libFuzzer target for the optimizer: whatever the reader accepts must come through -O2 or -O3 valid. */
#include "hone.h"
#include "text_mutator.h"
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    hone_context *context = hone_context_new(1);
    hone_module *module;
    bool is_valid = hone_read(context, "input", bytes, size, 0, &module) == HONE_OK;
    if (is_valid) {
        hone_status status = hone_optimize(module, size % 2 ? "default<O2>" : "default<O3>",
                                           &(hone_optimize_options){.verify_each = true});
        if (status == HONE_INTERNAL_ERROR) {
            fputs(hone_error_message(context), stderr);
            abort();
        }
        if (status == HONE_OK)
            hone_write(module, size / 2 % 2 ? HONE_TEXT : HONE_BITCODE, NULL, NULL);
        hone_module_free(module);
    }
    hone_context_free(context);
    return is_valid ? 0 : -1; /* Only valid modules are kept to be mutated. */
}
