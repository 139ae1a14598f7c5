/* The print<...> passes for control-flow analyses, in LLVM's layout. */
#include "analysis/frequencies.h"
#include "analysis/uniformity.h"
#include "opt/pass.h"
#include "text/writer.h"

enum { DEEPEST_INDENTATION = 64 }; /* Or a deep tree would print in quadratic size. */

static Printer *start_printing(Pass *pass, const char *title)
{
    put_format(pass->report, "%s" TEXT_FORMAT "\n", title,
               TEXT_ARGUMENT(global_name(pass->module, pass->function->global)));
    return printer_new(pass->module, pass->function, pass->report, pass->scratch);
}

static void indent(Pass *pass, uint32_t depth)
{
    put_format(pass->report, "%*s", 2 * (int)min_unsigned(depth, DEEPEST_INDENTATION), "");
}

static void print_tree(Pass *pass, Printer *printer, const DominatorTree *tree, uint32_t root_depth)
{
    for_each (block, &tree->preorder) {
        uint32_t depth = root_depth + tree->nodes[*block].depth;
        indent(pass, depth);
        put_format(pass->report, "[%u] ", depth);
        print_block_name(printer, *block);
        put_char(pass->report, '\n');
    }
    put_string(pass->report, "Roots:");
    for (BlockId root = tree->nodes[NO_BLOCK].first_child; root; root = tree->nodes[root].next_sibling) {
        put_char(pass->report, ' ');
        print_block_name(printer, root);
    }
    put_char(pass->report, '\n');
}

bool print_dominator_tree(Pass *pass)
{
    print_tree(pass, start_printing(pass, "DominatorTree for function: "), get_dominators(pass->analyses), 0);
    return false;
}

bool print_post_dominator_tree(Pass *pass)
{
    Printer *printer = start_printing(pass, "PostDominatorTree for function: ");
    put_string(pass->report, "  [1]  <<exit node>>\n");
    print_tree(pass, printer, get_post_dominators(pass->analyses), 1);
    return false;
}

bool print_dominance_frontiers(Pass *pass)
{
    Printer *printer = start_printing(pass, "DominanceFrontier for function: ");
    const DominatorTree *tree = get_dominators(pass->analyses);
    const IdVec *frontiers = compute_dominance_frontiers(pass->function, tree, pass->scratch);
    for_each (block, &tree->order) {
        put_string(pass->report, "  DomFrontier for BB ");
        print_block_name(printer, *block);
        put_string(pass->report, " is:");
        for_each (member, &frontiers[*block]) {
            put_char(pass->report, ' ');
            print_block_name(printer, *member);
        }
        put_char(pass->report, '\n');
    }
    return false;
}

static void print_loop(Pass *pass, Printer *printer, const LoopForest *forest, LoopId id)
{
    const Loop *loop = &forest->loops[id];
    indent(pass, 2 * (loop->depth - 1));
    put_format(pass->report, "Loop at depth %u containing: ", loop->depth);
    for_each (block, &loop->blocks) {
        IdSpan successors = successors_of(pass->function, *block);
        bool is_exiting = false;
        for_each (successor, &successors)
            is_exiting |= !loop_contains(forest, id, *successor);
        put_string(pass->report, *block == loop->header ? "" : ",");
        print_block_name(printer, *block);
        put_format(pass->report, "%s%s%s", *block == loop->header ? "<header>" : "",
                   span_contains(successors, loop->header) ? "<latch>" : "", is_exiting ? "<exiting>" : "");
    }
    put_char(pass->report, '\n');
}

bool print_loops(Pass *pass)
{
    put_format(pass->report, "Loop info for function '" TEXT_FORMAT "':\n",
               TEXT_ARGUMENT(global_name(pass->module, pass->function->global)));
    Printer *printer = printer_new(pass->module, pass->function, pass->report, pass->scratch);
    const LoopForest *forest = get_loops(pass->analyses);
    for (LoopId loop = 1; loop < forest->count; loop++)
        print_loop(pass, printer, forest, loop);
    if (forest->has_irreducible_cycle)
        put_string(pass->report, "Has irreducible control flow\n");
    return false;
}

bool print_branch_probabilities(Pass *pass)
{
    const double scale = 0x80000000u, hot = 0.8;
    Printer *printer = start_printing(pass, "Branch probabilities for function: ");
    double **probabilities = estimate_probabilities(pass->analyses, pass->scratch);
    for_each (block, &get_dominators(pass->analyses)->order) {
        IdSpan successors = successors_of(pass->function, *block);
        for (uint32_t i = 0; i < successors.count; i++) {
            double probability = probabilities[*block][i];
            uint32_t basis_points = (uint32_t)(probability * 10000 + 0.5);
            put_string(pass->report, "  edge ");
            print_block_name(printer, *block);
            put_string(pass->report, " -> ");
            print_block_name(printer, successors.items[i]);
            put_format(pass->report, " probability is 0x%08x / 0x80000000 = %u.%02u%%%s\n",
                       (uint32_t)(probability * scale + 0.5), basis_points / 100, basis_points % 100,
                       probability > hot ? " [HOT edge]" : "");
        }
    }
    return false;
}

bool print_block_frequencies(Pass *pass)
{
    Printer *printer = start_printing(pass, "block-frequency-info: ");
    const double *frequencies = estimate_frequencies(pass->analyses, pass->scratch);
    for_each_block (block, pass->function) {
        put_string(pass->report, " - ");
        print_block_name(printer, block);
        put_format(pass->report, ": float = %.5g\n", frequencies[block]);
    }
    return false;
}

static void print_divergence(Pass *pass, const Uniformity *uniformity, Value value)
{
    put_string(pass->report, is_divergent(uniformity, value) ? "  DIVERGENT: " : "             ");
}

bool print_uniformity(Pass *pass)
{
    Function *function = pass->function;
    Printer *printer = start_printing(pass, "UniformityInfo for function: ");
    Uniformity uniformity = compute_uniformity(pass->analyses, pass->scratch);
    for (uint32_t i = 0; i < function->argument_count; i++) {
        print_divergence(pass, &uniformity, argument_at(i));
        print_value(printer, argument_at(i));
        put_char(pass->report, '\n');
    }
    for_each_block (block, function) {
        put_string(pass->report, "BLOCK ");
        print_block_name(printer, block);
        put_char(pass->report, '\n');
        for_each_inst (inst, function, block) {
            print_divergence(pass, &uniformity, inst);
            print_instruction(printer, inst);
            put_char(pass->report, '\n');
        }
    }
    return false;
}
