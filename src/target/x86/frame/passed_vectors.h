/* LLVM passes a vector in registers of its own shape only if some register type has its lanes. It widens the lanes of
 * others, or passes each by itself. */
#pragma once
#include "codegen/backend.h"

/* The type whose parts are what a call passes for a value of this type. */
TypeId passed_type(const Compilation *compilation, TypeId type);

/* An array with the size of `type`, for a result that is returned as memory holds it. */
TypeId image_type(Module *module, TypeId type);

/* These give values their passed types, and convert them on either side. Signatures keep the types as written. The
 * returns must come last, so that a tail call stays next to its own. */
void reshape_arguments(Compilation *compilation);
void reshape_call(Compilation *compilation, Value call);
void reshape_returns(Compilation *compilation);
