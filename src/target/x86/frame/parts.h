/* Moves and extends the parts of arguments and results. */
#pragma once
#include "target/x86/frame/conventions.h"
#include "target/x86/select.h"

void store_part(Selector *selector, Address address, uint8_t class, uint32_t size, VReg value);
void load_part(Selector *selector, Address address, uint8_t class, uint32_t size, VReg result);
void copy_argument(Selector *selector, Address to, Address from, uint32_t size);

/* The address itself, in a new register. */
VReg address_value(Selector *selector, Address address);

/* The width of the integer in a part, if it does not fill 32 or 64 bits; otherwise 0. */
uint32_t odd_width(const Selector *selector, Value value, uint32_t part);

/* Both extend as `signext` and `zeroext` ask, except that System V leaves a result of 8 or 16 bits as it is. */
VReg use_argument(Selector *selector, Value call, const Place *place);
VReg use_result(Selector *selector, Value value, uint32_t part);
