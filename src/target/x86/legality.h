#pragma once
#include "codegen/legalize/legalize.h"

extern const Legality x86_legality;
