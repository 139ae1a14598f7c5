/* The dot-... passes: a function's control-flow graph and dominator trees for Graphviz, in LLVM's layout and files. */
#include "analysis/frequencies.h"
#include "opt/manager_state.h"
#include "text/keywords.h"
#include "text/writer.h"
#include <math.h>

enum { MOST_PORTS = 64, LONGEST_FILE_STEM = 200 };

typedef struct {
    Pass *pass;
    Buffer out, draft;
    Printer *printer; /* Into `draft`. */
    bool has_instructions;
} Graph;

/* `special` has the characters that need a backslash. Graphviz reads entities in any label, and wants valid UTF-8. */
static void put_escaped(Buffer *out, Text text, const char *special)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        if (byte == '\n')
            put_string(out, "\\l");
        else if (byte == '&')
            put_string(out, "&amp;");
        else if (byte < ' ' || byte > '~')
            put_format(out, "\\\\%02X", byte);
        else
            put_format(out, "%s%c", strchr(special, byte) ? "\\" : "", byte);
    }
}

static void put_draft(Graph *graph, size_t skipped)
{
    put_escaped(&graph->out, text_after(buffer_text(&graph->draft), skipped), "\"\\{}<>|");
    graph->draft.length = 0;
}

static void start_graph(Graph *graph, Pass *pass, const char *title, bool has_instructions)
{
    *graph = (Graph){pass, {.arena = pass->scratch}, {.arena = pass->scratch}, .has_instructions = has_instructions};
    graph->printer = printer_new(pass->module, pass->function, &graph->draft, pass->scratch);
    for (int is_label = false; is_label <= true; is_label++) {
        put_format(&graph->out, "%s\"%s for '", is_label ? "\tlabel=" : "digraph ", title);
        put_escaped(&graph->out, global_name(pass->module, pass->function->global), "\"\\");
        put_format(&graph->out, "' function\"%s\n", is_label ? ";\n" : " {");
    }
}

/* A name comes from the input, so it must not choose the folder. One that is changed gets a hash, to stay distinct. */
static void put_file_stem(Graph *graph)
{
    const Global *function = graph->pass->function->global;
    Text name = global_name(graph->pass->module, function);
    bool is_changed = name.length > LONGEST_FILE_STEM;
    for (size_t i = 0; i < min_unsigned(name.length, LONGEST_FILE_STEM); i++) {
        is_changed |= !is_name_character(name.bytes[i]);
        put_char(&graph->draft, is_name_character(name.bytes[i]) ? name.bytes[i] : '_');
    }
    if (is_changed)
        put_format(&graph->draft, "-%08x", (uint32_t)hash_bytes(name.bytes, name.length, 0));
    if (name.length == 0)
        print_value(graph->printer, function->value);
}

static bool finish_graph(Graph *graph, const char *prefix)
{
    put_string(&graph->out, "}\n");
    put_format(&graph->draft, "%s.", prefix);
    put_file_stem(graph);
    const char *name = arena_format(graph->pass->scratch, TEXT_FORMAT ".dot", TEXT_ARGUMENT(graph->draft)).bytes;
    FileSink files = graph->pass->manager->options->files;
    if (files.write && !files.write(files.state, name, graph->out.bytes, graph->out.length))
        fail(FAILURE_OUTPUT, "cannot write '%s'", name);
    put_format(graph->pass->report, "Writing '%s'...\n", name);
    return false;
}

static void put_block(Graph *graph, BlockId block)
{
    const Function *function = graph->pass->function;
    print_block_name(graph->printer, block);
    put_draft(graph, strlen("%"));
    if (!graph->has_instructions)
        return;
    put_string(&graph->out, ":\\l|");
    for_each_inst (inst, function, block) {
        if (opcode_of(function, inst) == OP_AS_METADATA)
            continue;
        put_string(&graph->draft, "  ");
        print_instruction(graph->printer, inst);
        put_char(&graph->draft, '\n');
        put_draft(graph, 0);
    }
}

/* ---- The control-flow graph ---- */

/* Returns how many of the edges leave from a labelled port. */
static uint32_t put_ports(Graph *graph, Value terminator)
{
    const Function *function = graph->pass->function;
    if (branch_condition(function, terminator)) {
        put_string(&graph->out, "|{<s0>T|<s1>F}");
        return 2;
    }
    if (opcode_of(function, terminator) != OP_SWITCH)
        return 0;
    uint32_t count = targets_of(function, terminator).count;
    put_string(&graph->out, "|{<s0>def");
    for (uint32_t i = 1; i < min_unsigned(count, MOST_PORTS); i++) {
        put_format(&graph->out, "|<s%u>", i);
        print_value(graph->printer, operand(function, terminator, i));
        put_draft(graph, 0);
    }
    if (count > MOST_PORTS)
        put_format(&graph->out, "|<s%u>truncated...", MOST_PORTS);
    put_char(&graph->out, '}');
    return count;
}

/* From blue through grey to red, as `heat` goes from 0 to 1. */
static uint32_t heat_colour(double heat)
{
    const uint32_t middle = 0xdddddd, end = heat < 0.5 ? 0x3d50c3 : 0xb70d28;
    double share = fabs(2 * heat - 1);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |= (uint32_t)((middle >> shift & 0xff) * (1 - share) + (end >> shift & 0xff) * share) << shift;
    return colour;
}

static bool write_cfg(Pass *pass, bool has_instructions)
{
    const Function *function = pass->function;
    const double *frequencies = estimate_frequencies(pass->analyses, pass->scratch), resolution = 8, most = 1e30;
    double hottest = 1;
    for_each_block (block, function)
        hottest = fmax(hottest, fmin(frequencies[block], most));
    Graph graph;
    start_graph(&graph, pass, "CFG", has_instructions);
    for_each_block (block, function) {
        double heat = log1p(resolution * fmin(frequencies[block], most)) / log1p(resolution * hottest);
        put_format(&graph.out,
                   "\tNode0x%x [shape=record,color=\"#%06xff\", style=filled, fillcolor=\"#%06x70\", "
                   "fontname=\"Courier\",label=\"{",
                   block, heat_colour(round(heat)), heat_colour(heat));
        put_block(&graph, block);
        uint32_t port_count = put_ports(&graph, terminator_of(function, block));
        put_string(&graph.out, "}\"];\n");
        IdSpan successors = successors_of(function, block);
        for (uint32_t i = 0; i < successors.count; i++) {
            put_format(&graph.out, "\tNode0x%x", block);
            if (i < port_count)
                put_format(&graph.out, ":s%u", (uint32_t)min_unsigned(i, MOST_PORTS));
            put_format(&graph.out, " -> Node0x%x;\n", successors.items[i]);
        }
    }
    return finish_graph(&graph, "");
}

bool write_dot_cfg(Pass *pass)
{
    return write_cfg(pass, true);
}

bool write_dot_cfg_only(Pass *pass)
{
    return write_cfg(pass, false);
}

/* ---- The trees ---- */

static void put_tree_node(Graph *graph, const DominatorTree *tree, BlockId block)
{
    put_format(&graph->out, "\tNode0x%x [shape=record,label=\"{", block);
    if (block)
        put_block(graph, block);
    else
        put_string(&graph->out, "Post dominance root node");
    put_string(&graph->out, "}\"];\n");
    for (BlockId child = tree->nodes[block].first_child; child; child = tree->nodes[child].next_sibling)
        put_format(&graph->out, "\tNode0x%x -> Node0x%x;\n", block, child);
}

static bool write_tree(Pass *pass, bool is_post, bool has_instructions, const char *prefix)
{
    const DominatorTree *tree = (is_post ? get_post_dominators : get_dominators)(pass->analyses);
    Graph graph;
    start_graph(&graph, pass, is_post ? "Post dominator tree" : "Dominator tree", has_instructions);
    if (is_post)
        put_tree_node(&graph, tree, NO_BLOCK);
    for_each (block, &tree->preorder)
        put_tree_node(&graph, tree, *block);
    return finish_graph(&graph, prefix);
}

bool write_dot_dom(Pass *pass)
{
    return write_tree(pass, false, true, "dom");
}

bool write_dot_dom_only(Pass *pass)
{
    return write_tree(pass, false, false, "domonly");
}

bool write_dot_post_dom(Pass *pass)
{
    return write_tree(pass, true, true, "postdom");
}

bool write_dot_post_dom_only(Pass *pass)
{
    return write_tree(pass, true, false, "postdomonly");
}
