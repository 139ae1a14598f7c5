/* The infix operators of the rule language, for the rule compiler and for searches by pattern. */
#pragma once
#include "ir/opcode.h"

/* A token comes before those that are its prefixes. Comparison, division and the right shift are unsigned. */
static const struct {
    const char *token;
    uint8_t level;
    Opcode opcode;
    Predicate predicate;
} operators[] = {
    {"||", 0, OP_SELECT, 0},      {"&&", 1, OP_SELECT, 0},      {"<<", 6, OP_SHL, 0},
    {">>", 6, OP_LSHR, 0},        {"==", 2, OP_ICMP, ICMP_EQ},  {"!=", 2, OP_ICMP, ICMP_NE},
    {"<=", 2, OP_ICMP, ICMP_ULE}, {">=", 2, OP_ICMP, ICMP_UGE}, {"<", 2, OP_ICMP, ICMP_ULT},
    {">", 2, OP_ICMP, ICMP_UGT},  {"|", 3, OP_OR, 0},           {"^", 4, OP_XOR, 0},
    {"&", 5, OP_AND, 0},          {"+", 7, OP_ADD, 0},          {"-", 7, OP_SUB, 0},
    {"*", 8, OP_MUL, 0},          {"/", 8, OP_UDIV, 0},         {"%", 8, OP_UREM, 0},
};
