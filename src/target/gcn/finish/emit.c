/* Writes a finished function as words or as assembly. */
#include "ir/gpu_kernel.h"
#include "target/gcn/code_object.h"
#include "target/gcn/finish/edits.h"
#include "target/gcn/finish/resources.h"

typedef struct {
    Compilation *compilation;
    const GcnProgram *program;
    Fragment *code;
    const uint32_t *offsets, *label_places;
    uint32_t pc_offset; /* What the last s_getpc_b64 gave, in words. */
} Emitter;

static const struct {
    uint16_t relocation;
    const char *suffix;
} SYMBOL_USES[] = {
    [GCN_DISTANCE_LOW] = {R_AMDGPU_REL32_LO, "@rel32@lo"},
    [GCN_DISTANCE_HIGH] = {R_AMDGPU_REL32_HI, "@rel32@hi"},
    [GCN_GOT_DISTANCE_LOW] = {R_AMDGPU_GOTPCREL32_LO, "@gotpcrel32@lo"},
    [GCN_GOT_DISTANCE_HIGH] = {R_AMDGPU_GOTPCREL32_HI, "@gotpcrel32@hi"},
};

/* A relocation measures from the literal itself. */
static int64_t addend_of(const Emitter *emitter, uint32_t index)
{
    return (int32_t)emitter->program->items.items[index].inst.literal +
           4 * ((int64_t)emitter->offsets[index] + 1 - emitter->pc_offset);
}

static int32_t branch_distance(const Emitter *emitter, uint32_t index)
{
    uint32_t target = emitter->label_places[emitter->program->items.items[index].inst.immediate];
    int64_t distance = (int64_t)emitter->offsets[target] - emitter->offsets[index + 1];
    if (distance != (int16_t)distance)
        refuse(emitter->compilation, NO_VALUE, "so many far branches across one place");
    return (int32_t)distance;
}

static void put_words(const Emitter *emitter, uint32_t index)
{
    const GcnItem *item = &emitter->program->items.items[index];
    Buffer *out = &emitter->code->contents;
    uint32_t words[2], count = gcn_encode(&item->inst, emitter->program->processor, words);
    if (gcn_has(item->inst.opcode, GCN_BRANCHES))
        words[0] = (words[0] & 0xffff0000) | (uint16_t)branch_distance(emitter, index);
    put_number(out, words[0] | (uint64_t)words[1] << 32, item->symbol.kind ? 4 : 4 * count);
    if (item->symbol.kind)
        put_fixup(emitter->code, (Fixup){.type = SYMBOL_USES[item->symbol_use].relocation,
                                         .size = 4,
                                         .target = item->symbol,
                                         .addend = addend_of(emitter, index)});
}

static void put_line(const Emitter *emitter, uint32_t index)
{
    const GcnItem *item = &emitter->program->items.items[index];
    Buffer *out = &emitter->code->contents, stand_in = {.arena = emitter->compilation->scratch};
    if (gcn_has(item->inst.opcode, GCN_BRANCHES)) {
        branch_distance(emitter, index);
        put_label(emitter->compilation->compiled, (Label)item->inst.immediate, &stand_in);
    } else if (item->symbol.kind) {
        put_format(&stand_in, "%s%+ld", SYMBOL_USES[item->symbol_use].suffix, addend_of(emitter, index));
    }
    size_t start = out->length;
    put_char(out, '\t');
    gcn_print(out, &item->inst, emitter->program->processor, buffer_text(&stand_in));
    if (item->symbol.kind) { /* The name goes in before its suffix. */
        put_fixup(emitter->code, (Fixup){.target = item->symbol});
        vec_last(&emitter->code->fixups).offset =
            (uint32_t)((char *)memchr(out->bytes + start, '@', out->length - start) - out->bytes);
    }
    put_char(out, '\n');
}

static void verify_operands(const Compilation *compilation, const GcnProgram *program)
{
    for_each (item, &program->items) {
        const char *rule = item->label ? NULL : gcn_broken_rule(&item->inst, program->processor);
        if (!rule)
            continue;
        Buffer text = {.arena = compilation->scratch};
        gcn_print(&text, &item->inst, program->processor, TEXT(""));
        fail(FAILURE_INTERNAL, "in function " TEXT_FORMAT ": " TEXT_FORMAT ": %s",
             TEXT_ARGUMENT(global_name(compilation->module, compilation->function->global)),
             TEXT_ARGUMENT(buffer_text(&text)), rule);
    }
}

void gcn_emit(Compilation *compilation, const GcnProgram *program)
{
    if (compilation->options->verifies_machine_code)
        verify_operands(compilation, program);
    CompiledFunction *compiled = compilation->compiled;
    Emitter emitter = {compilation,
                       program,
                       &compiled->code,
                       find_word_offsets(program, compilation->scratch),
                       find_labels(program, compilation->scratch),
                       0};
    compiled->target_data = summarize_function(compilation, program);
    compiled->code.alignment = alignment_from_bytes(program->is_entry ? KERNEL_CODE_ALIGNMENT : 4);
    buffer_reserve(&compiled->code.contents, 4 * (size_t)emitter.offsets[program->items.count] + sizeof(uint64_t));
    for (uint32_t i = 0; i < program->items.count; i++) {
        const GcnItem *item = &program->items.items[i];
        if (!item->label) {
            (compiled->code.is_assembly ? put_line : put_words)(&emitter, i);
            emitter.pc_offset = item->inst.opcode == GCN_S_GETPC_B64 ? emitter.offsets[i + 1] : emitter.pc_offset;
        } else if (compiled->code.is_assembly) {
            put_label(compiled, item->label, &compiled->code.contents);
            put_string(&compiled->code.contents, ":\n");
        }
    }
}
