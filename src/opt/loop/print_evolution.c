/* print<scalar-evolution>: each value's expression and each loop's counts, in LLVM's notation. */
#include "analysis/evolution.h"
#include "opt/pass.h"
#include "text/writer.h"

typedef struct {
    Evolution *evolution;
    Printer *printer;
    Buffer *out;
} Report;

static void put_scev(const Report *report, Scev *scev);

static void put_typed(const Report *report, Scev *scev)
{
    print_type(report->printer, scev_type(report->evolution, scev));
    put_char(report->out, ' ');
    put_scev(report, scev);
}

static void put_header(const Report *report, LoopId loop)
{
    print_block_name(report->printer, report->evolution->forest->loops[loop].header);
}

static void put_recurrence(const Report *report, Scev *recurrence)
{
    Scev *rest = recurrence;
    put_char(report->out, '{');
    for (; is_recurrence_of(rest, recurrence->loop); rest = scev_step(rest)) {
        put_scev(report, scev_start(rest));
        put_string(report->out, ",+,");
    }
    put_scev(report, rest);
    NoWrap no_wrap = scev_no_wrap(report->evolution, recurrence);
    put_format(report->out, "}%s%s%s<", no_wrap & NO_WRAP_UNSIGNED ? "<nuw>" : "",
               no_wrap & NO_WRAP_SIGNED ? "<nsw>" : "", no_wrap == NO_WRAP_ZERO ? "<nw>" : "");
    put_header(report, recurrence->loop);
    put_char(report->out, '>');
}

static void put_scev(const Report *report, Scev *scev)
{
    static const char *const words[] = {
        [SCEV_TRUNC] = "trunc",
        [SCEV_ZEXT] = "zext",
        [SCEV_SEXT] = "sext",
        [SCEV_ADD] = "+",
        [SCEV_MUL] = "*",
        [SCEV_UDIV] = "/u",
        [SCEV_UMAX] = "umax",
        [SCEV_SMAX] = "smax",
        [SCEV_UMIN] = "umin",
        [SCEV_SMIN] = "smin",
        [SCEV_UMIN_IN_ORDER] = "umin_seq",
        [SCEV_ADDRESS] = "ptrtoint",
    };
    if (scev->kind == SCEV_CONSTANT && scev->width == 1) {
        put_string(report->out, scev->bits ? "true" : "false");
    } else if (scev->kind == SCEV_CONSTANT) {
        put_signed(report->out, sign_extend(scev->bits, scev->width));
    } else if (scev->kind == SCEV_OPAQUE) {
        print_value(report->printer, scev->value);
    } else if (scev->kind == SCEV_RECURRENCE) {
        put_recurrence(report, scev);
    } else if (scev->operand_count == 1) {
        put_format(report->out, "(%s ", words[scev->kind]);
        put_typed(report, scev->operands[0]);
        put_format(report->out, " to i%u)", scev->width);
    } else {
        for (uint32_t i = 0; i < scev->operand_count; i++) {
            put_format(report->out, i == 0 ? "(" : " %s ", words[scev->kind]);
            put_scev(report, scev->operands[i]);
        }
        put_char(report->out, ')');
    }
}

static void put_range(const Report *report, const char *label, uint32_t width, uint64_t first, uint64_t last)
{
    put_string(report->out, label);
    if (range_is_full(range_from_to(width, first, last)))
        put_string(report->out, "full-set");
    else
        put_format(report->out, "[%lld,%lld)", (long long)sign_extend(first, width),
                   (long long)sign_extend(last + 1, width));
}

static void put_value(const Report *report, Value inst, Scev *scev)
{
    Evolution *evolution = report->evolution;
    put_string(report->out, "  ");
    print_instruction(report->printer, inst);
    put_string(report->out, "\n  -->  ");
    put_scev(report, scev);
    Range range = scev_range(evolution, NULL, scev);
    put_range(report, " U: ", scev->width, range_unsigned_min(range), range_unsigned_max(range));
    put_range(report, " S: ", scev->width, (uint64_t)range_signed_min(range), (uint64_t)range_signed_max(range));
    LoopId loop = loop_of(evolution->forest, block_of(evolution->function, inst));
    if (loop != NO_LOOP) {
        Scev *last = value_in_iteration(evolution, loop, inst, backedge_count(evolution, loop));
        put_string(report->out, "\t\tExits: ");
        if (last)
            put_scev(report, last);
        else
            put_string(report->out, "<<Unknown>>");
    }
    put_char(report->out, '\n');
}

static void put_count(const Report *report, Scev *count)
{
    if (!count)
        put_string(report->out, "***COULDNOTCOMPUTE***");
    else if (count->kind == SCEV_CONSTANT)
        put_typed(report, count);
    else
        put_scev(report, count);
    put_char(report->out, '\n');
}

static void put_loop_line(const Report *report, LoopId loop, const char *title, Scev *count)
{
    put_string(report->out, "Loop ");
    put_header(report, loop);
    put_format(report->out, count ? ": %s is " : ": Unpredictable %s.\n", title);
    if (count)
        put_count(report, count);
}

static void put_loop(const Report *report, LoopId loop)
{
    Evolution *evolution = report->evolution;
    const ExitCounts *counts = exit_counts(evolution, loop);
    put_loop_line(report, loop, "backedge-taken count", backedge_count(evolution, loop));
    for (uint32_t i = 0; counts->count > 1 && i < counts->count; i++) {
        StringId name = block_at(evolution->function, counts->items[i].exiting)->name;
        put_format(report->out, "  exit count for " TEXT_FORMAT ": ",
                   TEXT_ARGUMENT(string_text(evolution->function->module, name)));
        put_count(report, counts->items[i].exact);
    }
    bool has_max = counts->bound || counts->max != NO_MAX_COUNT;
    Scev *max = has_max ? scev_constant(evolution, counts->bound ? counts->bound->width : 64, counts->max) : NULL;
    put_loop_line(report, loop, "constant max backedge-taken count", max);
    put_loop_line(report, loop, "symbolic max backedge-taken count", counts->bound ? counts->bound : max);
}

bool run_print_scalar_evolution(Pass *pass)
{
    Function *function = pass->function;
    const LoopForest *forest = get_loops(pass->analyses);
    Evolution evolution = start_evolution(function, pass->scratch, get_dominators(pass->analyses), forest);
    Report report = {&evolution, printer_new(pass->module, function, pass->report, pass->scratch), pass->report};
    Text name = global_name(pass->module, function->global);

    put_format(pass->report, "Printing analysis 'Scalar Evolution Analysis' for function '" TEXT_FORMAT "':\n",
               TEXT_ARGUMENT(name));
    put_format(pass->report, "Classifying expressions for: @" TEXT_FORMAT "\n", TEXT_ARGUMENT(name));
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            if (!is_compare_opcode(opcode_of(function, inst)) && evolution_of(&evolution, inst))
                put_value(&report, inst, evolution_of(&evolution, inst));
    put_format(pass->report, "Determining loop execution counts for: @" TEXT_FORMAT "\n", TEXT_ARGUMENT(name));
    for (LoopId loop = forest->count; --loop != NO_LOOP;)
        put_loop(&report, loop);
    return false;
}
