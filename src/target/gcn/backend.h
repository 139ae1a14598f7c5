/* The back end for AMD's gfx9 GPUs. */
#pragma once
#include "codegen/backend.h"

extern const Backend gcn_backend;
extern const char gcn_feature_names[];
