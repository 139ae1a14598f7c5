#include "ignore.h"
#include "../command.h"
#include "../escape.h"
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One rule, and those before it. The last that matches decides. */
struct IgnoreRules {
    const IgnoreRules *previous;
    size_t folder_length;
    bool is_negated, is_for_folders, is_anchored;
    char glob[];
};

static const IgnoreRules *add_rule(const IgnoreRules *previous, size_t folder_length, const char *line)
{
    size_t length = strcspn(line, "\r\n");
    while (length > 0 && line[length - 1] == ' ' && !(length > 1 && line[length - 2] == '\\'))
        length--;
    if (length == 0 || line[0] == '#')
        return previous;
    IgnoreRules *rule = allocate(1, sizeof *rule + length);
    *rule = (IgnoreRules){previous, folder_length, line[0] == '!', .is_for_folders = line[length - 1] == '/'};
    const char *start = line + rule->is_negated, *end = line + length - rule->is_for_folders;
    rule->is_anchored = memchr(start, '/', (size_t)(end - start));
    start += rule->is_anchored && *start == '/';
    memcpy(rule->glob, start, (size_t)(end - start));
    return rule;
}

static const IgnoreRules *read_rules(const IgnoreRules *rules, const char *folder, const char *name)
{
    char *path = formatted("%s/%s", folder, name), *line = NULL;
    struct stat status;
    FILE *file = lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;)
        rules = add_rule(rules, strlen(folder), line + byte_order_mark_size(line, strlen(line)));
    if (file)
        fclose(file);
    free(line);
    free(path);
    return rules;
}

const IgnoreRules *read_ignore_rules(const IgnoreRules *above, const char *folder)
{
    return read_rules(above, folder, ".gitignore");
}

static bool is_repository(const char *folder)
{
    char *path = formatted("%s/.git", folder);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

const IgnoreRules *inherited_ignore_rules(const char *folder)
{
    char *above = formatted("%s", folder), *slash = above;
    while (slash && !is_repository(above))
        if ((slash = strrchr(above, '/')))
            *slash = '\0';
    const IgnoreRules *rules = slash ? read_rules(NULL, above, ".git/info/exclude") : NULL;
    for (size_t length; slash && (length = strlen(above)) < strlen(folder); above[length] = '/')
        rules = read_ignore_rules(rules, above);
    free(above);
    return rules;
}

/* ---- Matching ---- */

static const char *next_segment(const char *path)
{
    const char *slash = strchrnul(path, '/');
    return slash + (*slash == '/');
}

static bool first_segments_match(const char *glob, const char *path)
{
    char glob_segment[PATH_MAX], path_segment[NAME_MAX + 1];
    snprintf(glob_segment, sizeof glob_segment, "%.*s", (int)strcspn(glob, "/"), glob);
    snprintf(path_segment, sizeof path_segment, "%.*s", (int)strcspn(path, "/"), path);
    return fnmatch(glob_segment, path_segment, 0) == 0;
}

/* A segment of two stars stands for any number of segments. Only the latest ever needs to take more. */
static bool matches_path(const char *glob, const char *path)
{
    const char *after_stars = NULL, *taken_by_stars = NULL;
    while (*path) {
        if (strcmp(glob, "**") == 0)
            return true;
        if (strncmp(glob, "**/", 3) == 0) {
            glob = after_stars = next_segment(glob);
            taken_by_stars = path;
        } else if (*glob && first_segments_match(glob, path)) {
            glob = next_segment(glob);
            path = next_segment(path);
        } else if (after_stars) {
            glob = after_stars;
            path = taken_by_stars = next_segment(taken_by_stars);
        } else {
            return false;
        }
    }
    return *glob == '\0';
}

bool is_ignored(const IgnoreRules *rules, const char *path, bool is_folder)
{
    const char *name = strrchr(path, '/') + 1;
    for (const IgnoreRules *rule = rules; rule; rule = rule->previous)
        if ((is_folder || !rule->is_for_folders) &&
            (rule->is_anchored ? matches_path(rule->glob, path + rule->folder_length + 1)
                               : fnmatch(rule->glob, name, 0) == 0))
            return !rule->is_negated;
    return false;
}
