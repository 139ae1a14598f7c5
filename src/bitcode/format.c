/* The tables behind format.h. */
#include "bitcode/format.h"

enum { FAST_MATH_SHIFT = 6, OLD_UNSAFE_ALGEBRA = 1 };
enum { ENCODED_INBOUNDS = 1, ENCODED_NUSW = 2, ENCODED_NUW = 4 };
_Static_assert(FLAG_NNAN >> FAST_MATH_SHIFT == 2 && WRAP_FLAGS == 3, "flags are in the order of bitcode");

uint64_t flags_to_bitcode(Opcode opcode, Flags flags)
{
    Flags allowed = opcode_info[opcode].allowed_flags;
    flags &= allowed;
    switch (allowed) {
    case FAST_MATH_FLAGS: return flags >> FAST_MATH_SHIFT;
    case WRAP_FLAGS: return flags;
    case GEP_FLAGS:
        return (flags & FLAG_INBOUNDS ? ENCODED_INBOUNDS : 0) | (flags & FLAG_NSW ? ENCODED_NUSW : 0) |
               (flags & FLAG_NUW ? ENCODED_NUW : 0);
    default: return flags != 0;
    }
}

Flags flags_from_bitcode(Opcode opcode, uint64_t encoded)
{
    Flags allowed = opcode_info[opcode].allowed_flags;
    switch (allowed) {
    case FAST_MATH_FLAGS: return encoded & OLD_UNSAFE_ALGEBRA ? allowed : encoded << FAST_MATH_SHIFT & allowed;
    case WRAP_FLAGS: return encoded & allowed;
    case GEP_FLAGS:
        return (encoded & ENCODED_INBOUNDS ? GEP_INBOUNDS : 0) | (encoded & ENCODED_NUSW ? FLAG_NSW : 0) |
               (encoded & ENCODED_NUW ? FLAG_NUW : 0);
    default: return encoded & 1 ? allowed : 0;
    }
}

/* A floating-point operation has the code of its signed integer counterpart. */
uint64_t binary_to_bitcode(Opcode opcode)
{
    static const Opcode counterparts[] = {OP_ADD, OP_SUB, OP_MUL, OP_SDIV, OP_SREM};
    return (opcode >= OP_FADD ? counterparts[opcode - OP_FADD] : opcode) - OP_ADD;
}

Opcode binary_from_bitcode(uint64_t encoded, bool is_float)
{
    if (!is_float)
        return encoded <= OP_XOR - OP_ADD ? OP_ADD + encoded : OP_ERASED;
    for (unsigned opcode = OP_FADD; opcode <= OP_FREM; opcode++)
        if (binary_to_bitcode(opcode) == encoded)
            return opcode;
    return OP_ERASED;
}

const uint8_t linkage_codes[LINKAGE_COUNT] = {
    [LINKAGE_EXTERNAL] = 0,
    [LINKAGE_APPENDING] = 2,
    [LINKAGE_INTERNAL] = 3,
    [LINKAGE_EXTERN_WEAK] = 7,
    [LINKAGE_COMMON] = 8,
    [LINKAGE_PRIVATE] = 9,
    [LINKAGE_AVAILABLE_EXTERNALLY] = 12,
    [LINKAGE_WEAK] = 16,
    [LINKAGE_WEAK_ODR] = 17,
    [LINKAGE_LINKONCE] = 18,
    [LINKAGE_LINKONCE_ODR] = 19,
};

const uint8_t simple_type_codes[TYPE_INTEGER] = {
    [TYPE_VOID] = TY_VOID,         [TYPE_LABEL] = TY_LABEL,     [TYPE_METADATA] = TY_METADATA,
    [TYPE_TOKEN] = TY_TOKEN,       [TYPE_X86_AMX] = TY_X86_AMX, [TYPE_HALF] = TY_HALF,
    [TYPE_BFLOAT] = TY_BFLOAT,     [TYPE_FLOAT] = TY_FLOAT,     [TYPE_DOUBLE] = TY_DOUBLE,
    [TYPE_X86_FP80] = TY_X86_FP80, [TYPE_FP128] = TY_FP128,     [TYPE_PPC_FP128] = TY_PPC_FP128,
};

const uint8_t debug_record_codes[] = {
    [RECORD_VALUE] = FN_DEBUG_VALUE,
    [RECORD_DECLARE] = FN_DEBUG_DECLARE,
    [RECORD_ASSIGN] = FN_DEBUG_ASSIGN,
    [RECORD_LABEL] = FN_DEBUG_LABEL,
    [RECORD_DECLARE_VALUE] = FN_DEBUG_DECLARE_VALUE,
};

#define O(name) (SLOT_OPERAND | DI_##name)
#define N(name) (SLOT_NUMBER | DN_##name)
#define TYPE_PLACE O(SCOPE_NAME), O(SCOPE_FILE), N(TYPE_LINE), O(SCOPE_PARENT)
#define TYPE_SIZE (SLOT_SIZE | DI_TYPE_SIZE), N(TYPE_ALIGN)
#define MEMBER N(TAG), TYPE_PLACE, O(TYPE_BASE), TYPE_SIZE, (SLOT_SIZE | DI_TYPE_OFFSET), N(TYPE_FLAGS)
#define NUMERIC N(TAG), O(SCOPE_NAME), TYPE_SIZE, N(TYPE_ENCODING), N(TYPE_FLAGS)
#define BOUNDS O(SUBRANGE_COUNT), O(SUBRANGE_LOWER), O(SUBRANGE_UPPER), O(SUBRANGE_STRIDE)
#define VARIABLE O(VARIABLE_SCOPE), O(VARIABLE_NAME), O(VARIABLE_FILE), N(LINE)

const NodeLayout node_layouts[MD_KIND_COUNT] = {
    [MD_LOCATION] = {7, .slots = {SLOT_NUMBER | LOCATION_LINE, SLOT_NUMBER | LOCATION_COLUMN,
                                  SLOT_SOLID_OPERAND | LOCATION_SCOPE, SLOT_OPERAND | LOCATION_INLINED_AT,
                                  SLOT_NUMBER | LOCATION_IS_IMPLICIT, SLOT_NUMBER | LOCATION_ATOM_GROUP,
                                  SLOT_NUMBER | LOCATION_ATOM_RANK}},
    [MD_GENERIC_NODE] = {12, .slots = {N(TAG), SLOT_UNUSED, O(GENERIC_HEADER),
                                       SLOT_OTHER_OPERANDS | DI_GENERIC_FIRST_OPERAND}},
    [MD_SUBRANGE] = {13, .version = 4, .slots = {BOUNDS}},
    [MD_ENUMERATOR] = {14, .version = 4, .header_number = 1 + DN_ENUMERATOR_IS_UNSIGNED, .slots = {SLOT_ENUMERATOR}},
    [MD_BASIC_TYPE] = {15, .size_bit = 2, .slots = {NUMERIC, N(BASIC_EXTRA_INHABITANTS), N(BASIC_DATA_SIZE)}},
    [MD_FILE] = {16,
                 .slots = {O(FILE_NAME), O(FILE_DIRECTORY), N(FILE_CHECKSUM_KIND), O(FILE_CHECKSUM), O(FILE_SOURCE)}},
    [MD_DERIVED_TYPE] = {17, .size_bit = 2,
                         .slots = {MEMBER, O(DERIVED_EXTRA_DATA), N(DERIVED_ADDRESS_SPACE), O(DERIVED_ANNOTATIONS),
                                   N(DERIVED_PTRAUTH)}},
    [MD_COMPOSITE_TYPE] = {18, .version = 2, .size_bit = 4,
                           .slots = {MEMBER, O(COMPOSITE_ELEMENTS), N(COMPOSITE_LANGUAGE), O(COMPOSITE_VTABLE_HOLDER),
                                     O(COMPOSITE_TEMPLATE_PARAMETERS), O(COMPOSITE_IDENTIFIER),
                                     O(COMPOSITE_DISCRIMINATOR), O(COMPOSITE_DATA_LOCATION), O(COMPOSITE_ASSOCIATED),
                                     O(COMPOSITE_ALLOCATED), O(COMPOSITE_RANK), O(COMPOSITE_ANNOTATIONS),
                                     N(COMPOSITE_EXTRA_INHABITANTS), O(COMPOSITE_SPECIFICATION),
                                     SLOT_OPTIONAL_32 | DN_COMPOSITE_ENUM_KIND, O(COMPOSITE_BIT_STRIDE)}},
    [MD_SUBROUTINE_TYPE] = {19, .version = 2, .slots = {N(TYPE_FLAGS), O(SUBROUTINE_TYPES), N(SUBROUTINE_CONVENTION)}},
    [MD_COMPILE_UNIT] = {20, .slots = {SLOT_LANGUAGE,
                                       O(SCOPE_FILE),
                                       O(UNIT_PRODUCER),
                                       N(UNIT_IS_OPTIMIZED),
                                       O(UNIT_FLAGS),
                                       N(UNIT_RUNTIME_VERSION),
                                       O(UNIT_SPLIT_NAME),
                                       N(UNIT_EMISSION_KIND),
                                       O(UNIT_ENUMS),
                                       O(UNIT_RETAINED_TYPES),
                                       SLOT_UNUSED,
                                       O(UNIT_GLOBALS),
                                       O(UNIT_IMPORTS),
                                       N(UNIT_DWO_ID),
                                       O(UNIT_MACROS),
                                       N(UNIT_SPLIT_INLINING),
                                       N(UNIT_FOR_PROFILING),
                                       N(UNIT_NAME_TABLE_KIND),
                                       N(UNIT_RANGES_BASE_ADDRESS),
                                       O(UNIT_SYSROOT),
                                       O(UNIT_SDK),
                                       N(UNIT_LANGUAGE_VERSION)}},
    [MD_SUBPROGRAM] = {21, .version = 6,
                       .slots = {O(SCOPE_PARENT),
                                 O(SCOPE_NAME),
                                 O(SUBPROGRAM_LINKAGE_NAME),
                                 O(SCOPE_FILE),
                                 N(SUBPROGRAM_LINE),
                                 O(SUBPROGRAM_TYPE),
                                 N(SUBPROGRAM_SCOPE_LINE),
                                 O(SUBPROGRAM_CONTAINING_TYPE),
                                 N(SUBPROGRAM_SP_FLAGS),
                                 N(SUBPROGRAM_VIRTUAL_INDEX),
                                 N(SUBPROGRAM_FLAGS),
                                 O(SUBPROGRAM_UNIT),
                                 O(SUBPROGRAM_TEMPLATE_PARAMETERS),
                                 O(SUBPROGRAM_DECLARATION),
                                 O(SUBPROGRAM_RETAINED_NODES),
                                 N(SUBPROGRAM_THIS_ADJUSTMENT),
                                 O(SUBPROGRAM_THROWN_TYPES),
                                 O(SUBPROGRAM_ANNOTATIONS),
                                 O(SUBPROGRAM_TARGET_NAME),
                                 N(SUBPROGRAM_KEY_INSTRUCTIONS)}},
    [MD_LEXICAL_BLOCK] = {22, .slots = {O(SCOPE_PARENT), O(SCOPE_FILE), N(LINE), N(BLOCK_COLUMN)}},
    [MD_LEXICAL_BLOCK_FILE] = {23, .slots = {O(SCOPE_PARENT), O(SCOPE_FILE), N(BLOCK_FILE_DISCRIMINATOR)}},
    [MD_NAMESPACE] = {24, .header_number = 1 + DN_NAMESPACE_EXPORTS_SYMBOLS, .slots = {O(SCOPE_PARENT), O(SCOPE_NAME)}},
    [MD_TEMPLATE_TYPE_PARAMETER] = {25, .slots = {O(TEMPLATE_NAME), O(TEMPLATE_TYPE), N(TEMPLATE_IS_DEFAULT)}},
    [MD_TEMPLATE_VALUE_PARAMETER] = {26, .slots = {N(TAG), O(TEMPLATE_NAME), O(TEMPLATE_TYPE), N(TEMPLATE_IS_DEFAULT),
                                                   O(TEMPLATE_VALUE)}},
    [MD_GLOBAL_VARIABLE] = {27, .version = 4,
                            .slots = {O(VARIABLE_SCOPE), O(VARIABLE_NAME), O(GLOBAL_LINKAGE_NAME), O(VARIABLE_FILE),
                                      N(LINE), O(VARIABLE_TYPE), N(GLOBAL_IS_LOCAL), N(GLOBAL_IS_DEFINITION),
                                      O(GLOBAL_DECLARATION), O(GLOBAL_TEMPLATE_PARAMETERS), N(VARIABLE_ALIGN),
                                      O(GLOBAL_ANNOTATIONS)}},
    [MD_LOCAL_VARIABLE] = {28, .version = 2,
                           .slots = {VARIABLE, O(VARIABLE_TYPE), N(LOCAL_ARGUMENT), N(LOCAL_FLAGS), N(VARIABLE_ALIGN),
                                     O(LOCAL_ANNOTATIONS)}},
    [MD_EXPRESSION] = {29, .version = 6, .slots = {SLOT_ALL_NUMBERS}},
    [MD_OBJC_PROPERTY] = {30, .slots = {O(PROPERTY_NAME), O(PROPERTY_FILE), N(LINE), O(PROPERTY_SETTER),
                                        O(PROPERTY_GETTER), N(PROPERTY_ATTRIBUTES), O(PROPERTY_TYPE)}},
    [MD_IMPORTED_ENTITY] = {31, .slots = {N(TAG), O(IMPORT_SCOPE), O(IMPORT_ENTITY), N(IMPORT_LINE), O(IMPORT_NAME),
                                          O(IMPORT_FILE), O(IMPORT_ELEMENTS)}},
    [MD_MODULE] = {32, .slots = {O(SCOPE_FILE), O(SCOPE_PARENT), O(SCOPE_NAME), O(MODULE_MACROS),
                                 O(MODULE_INCLUDE_PATH), O(MODULE_API_NOTES), N(LINE), N(MODULE_IS_DECLARATION)}},
    [MD_MACRO] = {33, .slots = {N(MACRO_TYPE), N(LINE), O(MACRO_NAME), O(MACRO_VALUE)}},
    [MD_MACRO_FILE] = {34, .slots = {N(MACRO_TYPE), N(LINE), O(MACRO_FILE_FILE), O(MACRO_FILE_NODES)}},
    [MD_GLOBAL_VARIABLE_EXPRESSION] = {37, .slots = {O(PAIR_VARIABLE), O(PAIR_EXPRESSION)}},
    [MD_LABEL] = {40, .header_number = 1 + DN_LABEL_IS_ARTIFICIAL,
                  .slots = {VARIABLE, N(LABEL_COLUMN), SLOT_OPTIONAL_64 | DN_LABEL_SUSPEND_INDEX}},
    [MD_STRING_TYPE] = {41, .size_bit = 2,
                        .slots = {N(TAG), O(SCOPE_NAME), O(STRING_LENGTH), O(STRING_LENGTH_EXPRESSION),
                                  O(STRING_LOCATION_EXPRESSION), TYPE_SIZE, N(TYPE_ENCODING)}},
    [MD_COMMON_BLOCK] = {44,
                         .slots = {O(COMMON_SCOPE), O(COMMON_DECLARATION), O(COMMON_NAME), O(COMMON_FILE), N(LINE)}},
    [MD_GENERIC_SUBRANGE] = {45, .slots = {BOUNDS}},
    [MD_ASSIGN_ID] = {.code = 47},
    [MD_SUBRANGE_TYPE] = {48, .size_bit = 2,
                          .slots = {TYPE_PLACE, TYPE_SIZE, N(TYPE_FLAGS), O(TYPE_BASE), O(RANGED_LOWER),
                                    O(RANGED_UPPER), O(RANGED_STRIDE), O(RANGED_BIAS)}},
    [MD_FIXED_POINT_TYPE] = {49, .size_bit = 2,
                             .slots = {NUMERIC, N(FIXED_KIND), N(FIXED_FACTOR),
                                       SLOT_COUNTED_INTEGER | DI_FIXED_NUMERATOR,
                                       SLOT_COUNTED_INTEGER | DI_FIXED_DENOMINATOR}},
};
