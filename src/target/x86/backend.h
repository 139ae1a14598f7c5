/* The back end for x86-64 with ELF objects and the System V conventions. */
#pragma once
#include "codegen/backend.h"

extern const Backend x86_backend;
extern const char x86_feature_names[];
