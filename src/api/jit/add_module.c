/* Apart from the rest of the JIT, so that a program which only loads objects does not link the compiler. */
#include "api/jit/jit.h"

hone_status hone_jit_add(hone_jit *jit, hone_module *module, const hone_compile_options *options, hone_code **code)
{
    Arena arena = {0};
    Buffer object = {.arena = &arena};
    Sink sink = buffer_sink(&object);
    hone_status status = hone_compile_for_jit(module, options, sink.write, sink.state);
    if (status == HONE_OK)
        status = hone_jit_add_object(jit, module->module->identifier.bytes, object.bytes, object.length, code);
    else if (code)
        *code = NULL;
    arena_free(&arena);
    return status;
}
