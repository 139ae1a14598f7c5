/* Flags as LLVM's tools spell them: one dash or two, and a value after `=` or in the next argument. */
#pragma once
#include "hone.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;       /* Without a dash. */
    const char *value_name; /* For the help; NULL for a switch, which may still be given =true or =false. One that has
                             * small letters lists all the values that are taken, as in "asm|obj". */
    const char *help;       /* NULL keeps it out of the help. */
    const char **value;     /* Stays as it was if the flag is not given. A switch that is given gets "true". */
} Flag;

typedef struct {
    const char *usage; /* The text above the flags in the help. */
    const Flag *flags;
    size_t flag_count;
    void (*print_more_help)(void);
    bool stops_at_operand; /* All after the first operand belongs to it, flags too. */
} CommandLine;

/* Moves the operands to the front of `arguments`, and returns their count. Exits on an error, and after --help. */
int parse_flags(const CommandLine *command, int count, char **arguments);

/* For the values that parse_flags stored. NULL is false. Each exits if the value is malformed. */
bool switch_value(const char *value);
int64_t number_value(const char *flag_name, const char *value, int64_t least, int64_t most);

_Noreturn void print_version(void);

/* Whether a name that lies so many edits from what was typed is worth suggesting. */
bool is_likely_typo(size_t distance, size_t typed_length);

/* The value of -j, or 0 for one thread a core. */
unsigned thread_count(const char *value);

/* The flags that choose a pipeline. */
enum { LEVEL_COUNT = 6 };
typedef struct {
    const char *levels[LEVEL_COUNT], *passes;
} PipelineFlags;

/* The flags that become attributes of functions. */
typedef struct {
    const char *frame_pointer, *realign_stack, *disable_tail_calls;
} FrameFlags;

/* clang-format off */
#define PIPELINE_FLAGS(given) \
    {"O0", NULL, "Only what correctness needs", &(given)->levels[0]}, \
    {"O1", NULL, "Optimize quickly", &(given)->levels[1]}, \
    {"O2", NULL, "Optimize", &(given)->levels[2]}, \
    {"O3", NULL, "Optimize, with every pass and more code growth", &(given)->levels[3]}, \
    {"Os", NULL, "Optimize for size", &(given)->levels[4]}, \
    {"Oz", NULL, "Optimize for size above all", &(given)->levels[5]}, \
    {"passes", "PIPELINE", "Run these passes", &(given)->passes}, \
    {"p", "PIPELINE", NULL, &(given)->passes}

#define TARGET_FLAGS(given) \
    {"mtriple", "TRIPLE", "Replace the module's target", &(given)->triple}, \
    {"mcpu", "NAME", "The processor, for functions that name none; or native", &(given)->cpu}, \
    {"mattr", "+A,-B", "Features to add to each function, or to take from it", &(given)->features}

#define FRAME_FLAGS(given) \
    {"frame-pointer", "KIND", "all, non-leaf or none, for functions that do not say", &(given)->frame_pointer}, \
    {"stackrealign", NULL, "Align the stack in each function", &(given)->realign_stack}, \
    {"disable-tail-calls", NULL, "Keep each caller's frame; =false allows tail calls in all functions", &(given)->disable_tail_calls}
/* clang-format on */

/* Exits if more than one was given. */
const char *chosen_pipeline(const PipelineFlags *given, const char *if_absent);

/* For the back end: 2, unless it is one of -O0 to -O3. Functions say for themselves whether they are to be small. */
unsigned chosen_level(const PipelineFlags *given);

hone_code_settings chosen_settings(const FrameFlags *given);
