# Opus: signal processing in float and in fixed point, variable-length arrays.
from_source opus
clang_module module -DOPUS_BUILD -DVAR_ARRAYS -DHAVE_LRINTF -Iopus/{include,celt,silk,silk/float} -- driver.c \
    $(ls opus/celt/*.c | grep -v demo) opus/silk/*.c opus/silk/float/*.c \
    opus/src/{analysis,mlp,mlp_data,opus,opus_decoder,opus_encoder,repacketizer}.c
link_with cc -lm
run_with 500
