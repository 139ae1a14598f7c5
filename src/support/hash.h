/* Hashing of bytes and of small keys. */
#pragma once
#include "support/base.h"

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

/* Folds one more word into a hash. All bits of the result are usable. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
