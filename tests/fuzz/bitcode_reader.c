/* A libFuzzer target for the bitcode reader and writer. */
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    check_round_trip(bytes, size, HONE_BITCODE);
    return 0;
}
