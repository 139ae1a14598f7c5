/* Stack and heap objects that the program can do without. */
#pragma once
#include "ir/call.h"

/* Erases `object`, with all that uses it, if it is an alloca or an allocation that is only written, compared and freed.
 * Keeps the CFG. Returns whether it did. */
bool remove_if_unread(Function *function, Arena *scratch, Value object);

/* Sends the uses of an alloca to the constant that it is copied from, if nothing else writes it. */
bool replace_copy_of_constant(Function *function, Arena *scratch, Value alloca);
