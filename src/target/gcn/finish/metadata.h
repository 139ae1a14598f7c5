/* The note that tells a runtime how to launch each kernel. */
#pragma once
#include "ir/gpu_kernel.h"
#include "target/gcn/finish/resources.h"

/* `target` is such as "amdgcn-amd-amdhsa--gfx900". In assembly the note is YAML, and otherwise MessagePack. */
void add_kernel_metadata(Object *object, Text target);

Text descriptor_name(Object *object, const Global *kernel);
uint32_t argument_segment_size(const KernelArguments *arguments, const GcnNeeds *needs);
