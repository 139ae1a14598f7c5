/* The rules of .gitignore files. Paths here are absolute, with no slash at the end. */
#pragma once
#include <stdbool.h>

/* A folder's rules and those of the folders above it. NULL is none. They last until exit. */
typedef struct IgnoreRules IgnoreRules;

/* Adds the folder's own file, if it has one. */
const IgnoreRules *read_ignore_rules(const IgnoreRules *above, const char *folder);

/* What holds in a folder because of those above it in its repository. */
const IgnoreRules *inherited_ignore_rules(const char *folder);

bool is_ignored(const IgnoreRules *rules, const char *path, bool is_folder);
