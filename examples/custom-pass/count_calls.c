/* A custom pass: it reads a module, makes it count its own calls in the variable `call_count`, and writes it.
 *
 *     count-calls < program.ll > counted.ll */
#include <hone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_real_call(hone_module *module, hone_function *function, hone_value inst)
{
    if (strcmp(hone_opcode(function, inst), "call") != 0)
        return false;
    hone_value callee = 0;
    for (uint32_t i = 0; hone_operand(function, inst, i); i++)
        callee = hone_operand(function, inst, i);
    return strncmp(hone_global_name(module, callee), "llvm.", strlen("llvm.")) != 0;
}

static void count_calls(hone_module *module, hone_function *function, hone_value counter)
{
    for (hone_block block = 0; (block = hone_next_block(function, block));)
        for (hone_value inst = 0; (inst = hone_next_instruction(function, block, inst));) {
            if (!is_real_call(module, function, inst))
                continue;
            hone_position_before(function, inst);
            hone_value old = hone_load(function, HONE_I64, counter);
            hone_store(function, hone_binary(function, "add", old, hone_integer(module, HONE_I64, 1)), counter);
        }
}

static bool print(void *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

int main(void)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&text, &capacity, '\0', stdin);
    hone_context *context = hone_context_new(0);
    if (!context)
        return EXIT_FAILURE;

    hone_module *module;
    hone_status status = hone_read(context, "<stdin>", text, size < 0 ? 0 : (size_t)size, 0, &module);
    if (status == HONE_OK) {
        hone_value counter = hone_declare(module, "call_count", HONE_I64);
        hone_define_variable(module, counter, hone_zero(module, HONE_I64));
        for (hone_function *function = NULL; (function = hone_next_function(module, function));)
            count_calls(module, function, counter);
        status = hone_write(module, HONE_TEXT, print, stdout);
    }
    fputs(hone_error_message(context), stderr);
    hone_module_free(module);
    hone_context_free(context);
    free(text);
    return status == HONE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
