/* A libFuzzer target for the text reader and writer. */
#include "round_trip.h"
#include "text_mutator.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    check_round_trip(bytes, size, HONE_TEXT);
    return 0;
}
