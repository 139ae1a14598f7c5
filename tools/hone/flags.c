#include "flags.h"
#include "command.h"
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPELLING_WIDTH = 28 };

static _Noreturn void exit_after_printing(void)
{
    if (fflush(stdout) != 0)
        die("cannot write to standard output");
    exit(EXIT_SUCCESS);
}

void print_version(void)
{
    puts("hone " HONE_VERSION);
    exit_after_printing();
}

static _Noreturn void print_help(const CommandLine *command)
{
    printf("%s\n\n", command->usage);
    for (const Flag *flag = command->flags; flag < command->flags + command->flag_count; flag++) {
        char spelling[64];
        const char *joint = !flag->value_name ? "" : strlen(flag->name) == 1 ? " " : "=";
        snprintf(spelling, sizeof spelling, "-%s%s%s", flag->name, joint, flag->value_name ? flag->value_name : "");
        if (flag->help && strlen(spelling) > SPELLING_WIDTH)
            printf("  %s\n  %*s %s\n", spelling, SPELLING_WIDTH, "", flag->help);
        else if (flag->help)
            printf("  %-*s %s\n", SPELLING_WIDTH, spelling, flag->help);
    }
    if (command->print_more_help)
        command->print_more_help();
    exit_after_printing();
}

static const Flag *find_flag(const CommandLine *command, const char *name, size_t length)
{
    for (const Flag *flag = command->flags; flag < command->flags + command->flag_count; flag++)
        if (strlen(flag->name) == length && memcmp(flag->name, name, length) == 0)
            return flag;
    return NULL;
}

bool is_likely_typo(size_t distance, size_t typed_length)
{
    return distance <= 2 || 2 * distance < typed_length;
}

static _Noreturn void refuse_flag(const CommandLine *command, const char *name, size_t length)
{
    const char *nearest = "help";
    for (const Flag *flag = command->flags; flag < command->flags + command->flag_count; flag++)
        if (hone_edit_distance(name, length, flag->name, strlen(flag->name)) <
            hone_edit_distance(name, length, nearest, strlen(nearest)))
            nearest = flag->name;
    if (!is_likely_typo(hone_edit_distance(name, length, nearest, strlen(nearest)), length))
        die("unknown flag '-%.*s'; -help lists them", (int)length, name);
    die("unknown flag '-%.*s'; did you mean '-%s'?", (int)length, name, nearest);
}

static bool lists_choices(const Flag *flag)
{
    for (const char *letter = flag->value_name; letter && *letter; letter++)
        if (islower((unsigned char)*letter))
            return true;
    return false;
}

static void require_choice(const Flag *flag, const char *value)
{
    char passed[128] = "";
    for (const char *choice = flag->value_name; *choice; choice += *choice == '|') {
        size_t length = strcspn(choice, "|"), used = strlen(passed);
        if (strlen(value) == length && memcmp(value, choice, length) == 0)
            return;
        snprintf(passed + used, sizeof passed - used, "%s%.*s",
                 !used            ? ""
                 : choice[length] ? ", "
                                  : " or ",
                 (int)length, choice);
        choice += length;
    }
    die("-%s takes %s, not '%s'", flag->name, passed, value);
}

/* Returns how many of the following arguments it took as well. */
static int take_flag(const CommandLine *command, const char *argument, const char *next)
{
    const char *name = argument + 1 + (argument[1] == '-');
    size_t length = strcspn(name, "=");
    const char *value = name[length] == '=' ? name + length + 1 : NULL;
    if (strcmp(name, "help") == 0 || strcmp(name, "h") == 0)
        print_help(command);
    if (strcmp(name, "version") == 0)
        print_version();

    const Flag *flag = find_flag(command, name, length);
    if (!flag && name[0] == 'j' && name[1] >= '0' && name[1] <= '9' && (flag = find_flag(command, name, 1)))
        value = name + 1;
    if (length == 1 && name[0] == 'O' && value && !flag) {
        flag = find_flag(command, (char[]){'O', value[0]}, value[0] && !value[1] ? 2 : 1);
        value = NULL;
    }
    if (!flag)
        refuse_flag(command, name, length);
    if (flag->value_name && !value && !next)
        die("-%s needs a value", flag->name);
    *flag->value = value ? value : flag->value_name ? next : "true";
    if (lists_choices(flag))
        require_choice(flag, *flag->value);
    return flag->value_name && !value;
}

int parse_flags(const CommandLine *command, int count, char **arguments)
{
    int operand_count = 0;
    bool has_more_flags = true;
    for (int i = 0; i < count; i++) {
        if (!has_more_flags || arguments[i][0] != '-' || arguments[i][1] == '\0') {
            arguments[operand_count++] = arguments[i];
            has_more_flags &= !command->stops_at_operand;
        } else if (strcmp(arguments[i], "--") == 0) {
            has_more_flags = false;
        } else {
            i += take_flag(command, arguments[i], i + 1 < count ? arguments[i + 1] : NULL);
        }
    }
    return operand_count;
}

bool switch_value(const char *value)
{
    if (!value || strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0)
        return false;
    if (strcasecmp(value, "true") != 0 && strcmp(value, "1") != 0)
        die("'%s' is neither true nor false", value);
    return true;
}

int64_t number_value(const char *flag_name, const char *value, int64_t least, int64_t most)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    if (end == value || *end || errno || number < least || number > most)
        die("-%s takes a number from %ld to %ld, not '%s'", flag_name, least, most, value);
    return number;
}

unsigned thread_count(const char *value)
{
    return value ? (unsigned)number_value("j", value, 1, 1024) : 0;
}

const char *chosen_pipeline(const PipelineFlags *given, const char *if_absent)
{
    static const char *const standard[LEVEL_COUNT] = {"default<O0>", "default<O1>", "default<O2>",
                                                      "default<O3>", "default<Os>", "default<Oz>"};
    const char *pipeline = given->passes;
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        if (!switch_value(given->levels[i]))
            continue;
        if (pipeline)
            die("give one -O level or -passes; to combine them, write -passes='%s,...'", standard[i]);
        pipeline = standard[i];
    }
    return pipeline ? pipeline : if_absent;
}

unsigned chosen_level(const PipelineFlags *given)
{
    for (unsigned level = 0; level <= 3; level++)
        if (switch_value(given->levels[level]))
            return level;
    return 2;
}

hone_code_settings chosen_settings(const FrameFlags *given)
{
    return (hone_code_settings){
        .frame_pointer = given->frame_pointer,
        .realign_stack = switch_value(given->realign_stack),
        .has_disable_tail_calls = given->disable_tail_calls,
        .disable_tail_calls = switch_value(given->disable_tail_calls),
    };
}
