/* The little that hone reads from the user's command line. Its meaning is otherwise left to clang's driver. */
#pragma once
#include "words.h"

typedef struct {
    Words clang;        /* The command, without -o and -flto, and with -march=native spelled out. */
    Words options;      /* Without their separate values. */
    Words inputs;       /* With the values of any options that hone does not know to have one. */
    const char *output; /* May be NULL. */
    bool is_lto;
    bool has_fat_objects; /* Then objects are to hold code, whatever -flto says. */
} Invocation;

Invocation read_invocation(bool is_cxx, int count, char **arguments);

/* The command with its -o. */
Words whole_command(const Invocation *invocation);

/* Whether it is sure to generate no code and to link nothing. */
bool needs_only_clang(const Invocation *invocation);

/* Whether it is sure to compile one source to one object, and to name no other file after that object but the list of
 * dependencies. */
bool is_plain_compile(const Invocation *invocation);
