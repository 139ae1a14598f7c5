#include "api/snapshots.h"
#include "codegen/dump.h"
#include "codegen/object/compiled.h"
#include "support/graph_dominators.h"
#include "support/words.h"

const char *terminated(Arena *arena, Text text)
{
    return arena_format(arena, TEXT_FORMAT, TEXT_ARGUMENT(text)).bytes;
}

static uint64_t key_of_label(Text label)
{
    return hash_bytes(label.bytes, label.length, 0) | 1;
}

/* Finds each block's label. Assembly may have none for a block that is only fallen into. */
static void set_blocks(hone_snapshot *snapshot, hone_traced_block *blocks, Arena *arena)
{
    Map lines = {0};
    uint32_t number = 0;
    for (Text rest = text_from(snapshot->text); rest.length > 0; number++) {
        Text line = take_until(&rest, '\n');
        const char *quote = text_starts_with(line, TEXT("\"")) ? memchr(line.bytes + 1, '"', line.length - 1) : NULL;
        if (line.length > 0 && line.bytes[0] != ' ' && line.bytes[0] != '\t')
            map_put(arena, &lines,
                    key_of_label(quote ? (Text){line.bytes, (size_t)(quote + 1 - line.bytes)} : take_until(&line, ':')),
                    number);
    }
    for (uint32_t i = 0; i < snapshot->block_count; i++) {
        uint32_t line = map_get(&lines, key_of_label(text_from(blocks[i].name + (blocks[i].name[0] == '%'))));
        blocks[i].first_line = (uint32_t)max_unsigned(line, i ? blocks[i - 1].first_line : 0);
    }
    snapshot->blocks = blocks;
}

void describe_blocks(const Function *function, const Printer *first, hone_snapshot *snapshot, Arena *arena)
{
    Buffer name = {.arena = arena};
    Printer *printer = printer_like(first, function, &name, arena);
    DominatorTree dominators = compute_dominators(function, arena), posts = compute_post_dominators(function, arena);
    LoopForest forest = compute_loops(function, &dominators, arena);
    uint32_t *indices = arena_array(arena, function->block_count, sizeof *indices);
    indices[NO_BLOCK] = HONE_NO_BLOCK;
    for_each_block (block, function)
        indices[block] = snapshot->block_count++;
    hone_traced_block *blocks = arena_array(arena, snapshot->block_count, sizeof *blocks);
    for_each_block (block, function) {
        IdSpan targets = successors_of(function, block);
        uint32_t *successors = arena_array(arena, targets.count, sizeof *successors);
        for (uint32_t i = 0; i < targets.count; i++)
            successors[i] = indices[targets.items[i]];
        LoopId loop = loop_of(&forest, block);
        name.length = 0;
        print_block_name(printer, block);
        blocks[indices[block]] = (hone_traced_block){
            .name = terminated(arena, buffer_text(&name)),
            .successors = successors,
            .successor_count = targets.count,
            .dominator = indices[is_reachable(&dominators, block) ? immediate_dominator(&dominators, block) : NO_BLOCK],
            .post_dominator = indices[is_reachable(&posts, block) ? immediate_dominator(&posts, block) : NO_BLOCK],
            .loop_header = indices[loop ? forest.loops[loop].header : NO_BLOCK],
            .loop_depth = loop ? forest.loops[loop].depth : 0,
        };
    }
    set_blocks(snapshot, blocks, arena);
}

/* ---- Machine code ---- */

/* Symbols get their final names only in the object, so they are spelled as in a dump. */
static void print_assembly(const Compilation *compilation, Buffer *out)
{
    const Fragment *code = &compilation->compiled->code;
    Text text = buffer_text(&code->contents);
    size_t done = 0;
    for_each (fixup, &code->fixups) {
        put_text(out, (Text){text.bytes + done, fixup->offset - done});
        done = fixup->offset;
        if (fixup->target.kind == REFERS_TO_LABEL)
            put_label(compilation->compiled, fixup->target.index, out);
        else
            dump_reference(compilation, fixup->target, out);
    }
    put_text(out, text_after(text, done));
}

Text print_machine_code(const Compilation *compilation, hone_snapshot *snapshot, Arena *arena)
{
    const MFunction *machine = compilation->machine;
    const Fragment *code = &compilation->compiled->code;
    Buffer out = {.arena = arena};
    snapshot->language = code->is_assembly && code->contents.length > 0 ? HONE_ASSEMBLY : HONE_MACHINE_IR;
    if (snapshot->language == HONE_ASSEMBLY) {
        print_assembly(compilation, &out);
        for (Text rest = buffer_text(&out); rest.length > 0;) {
            Text line = take_until(&rest, '\n');
            snapshot->instruction_count += line.length > 1 && line.bytes[0] == '\t' && line.bytes[1] >= 'a';
        }
        return buffer_text(&out);
    }
    dump_machine_function(compilation, &out);
    for_each (block, &machine->order) {
        snapshot->instruction_count += machine_block(machine, *block)->phis.count;
        for_each (inst, &machine_block(machine, *block)->insts)
            snapshot->instruction_count += inst->opcode != M_NOTHING;
    }
    return buffer_text(&out);
}

/* Node 0 stands before the entry, or after the exits; block i is node i + 1. */
static void set_dominators(hone_traced_block *blocks, uint32_t count, bool is_post, Arena *arena)
{
    Vec(GraphEdge) edges = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (is_post ? blocks[i].successor_count == 0 : i == 0)
            vec_push(arena, &edges, (GraphEdge){0, i + 1});
        for (uint32_t j = 0; j < blocks[i].successor_count; j++) {
            uint32_t from = i + 1, to = blocks[i].successors[j] + 1;
            vec_push(arena, &edges, is_post ? (GraphEdge){to, from} : (GraphEdge){from, to});
        }
    }
    const uint32_t *parents = graph_dominators(arena, count + 1, edges.items, edges.count).parents + 1;
    for (uint32_t i = 0; i < count; i++)
        *(is_post ? &blocks[i].post_dominator : &blocks[i].dominator) =
            parents[i] == 0 || parents[i] == NOT_FOUND ? HONE_NO_BLOCK : parents[i] - 1;
}

void describe_machine_blocks(const Compilation *compilation, hone_snapshot *snapshot, Arena *arena)
{
    const MFunction *machine = compilation->machine;
    uint32_t count = snapshot->block_count = machine->order.count;
    uint32_t *indices = arena_array(arena, machine->blocks.count, sizeof *indices);
    uint32_t *depths = arena_zeroed(arena, machine->loops.count + 1, sizeof *depths);
    for (BlockId block = 0; block < machine->blocks.count; block++)
        indices[block] = HONE_NO_BLOCK;
    for (uint32_t i = 0; i < count; i++)
        indices[machine->order.items[i]] = i;
    for (uint32_t loop = 1; loop < machine->loops.count; loop++)
        depths[loop] = depths[machine->loops.items[loop].parent] + 1;

    hone_traced_block *blocks = arena_array(arena, count, sizeof *blocks);
    for (uint32_t i = 0; i < count; i++) {
        const MBlock *block = machine_block(machine, machine->order.items[i]);
        IdVec successors = {0};
        for_each (edge, &block->successors)
            if (indices[edge->target] != HONE_NO_BLOCK)
                vec_push(arena, &successors, indices[edge->target]);
        Buffer name = {.arena = arena};
        if (snapshot->language == HONE_ASSEMBLY)
            put_label(compilation->compiled, machine->order.items[i], &name);
        else
            dump_reference(compilation, make_reference(REFERS_TO_LABEL, machine->order.items[i]), &name);
        blocks[i] = (hone_traced_block){
            .name = terminated(arena, buffer_text(&name)),
            .successors = successors.items,
            .successor_count = successors.count,
            .loop_header = indices[block->loop ? machine->loops.items[block->loop].header : NO_BLOCK],
            .loop_depth = depths[block->loop],
        };
    }
    set_dominators(blocks, count, false, arena);
    set_dominators(blocks, count, true, arena);
    set_blocks(snapshot, blocks, arena);
}
