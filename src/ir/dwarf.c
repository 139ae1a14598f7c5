/* Looks up the names of ir/dwarf.def, which is sorted by family and then by number. */
#include "ir/dwarf.h"

typedef struct {
    NameFamily family;
    uint8_t length;
    uint32_t number;
    const char *name;
} DebugName;

static const DebugName names[] = {
#define NAME(family, name, number) {NAMES_##family, sizeof #name - 1, number, #name},
#include "ir/dwarf.def"
    /* These are too plain to be identifiers of the whole program. */
    {NAMES_EMISSION_KIND, 7, 0, "NoDebug"},         {NAMES_EMISSION_KIND, 9, 1, "FullDebug"},
    {NAMES_EMISSION_KIND, 14, 2, "LineTablesOnly"}, {NAMES_EMISSION_KIND, 19, 3, "DebugDirectivesOnly"},
    {NAMES_NAME_TABLE_KIND, 7, 0, "Default"},       {NAMES_NAME_TABLE_KIND, 3, 1, "GNU"},
    {NAMES_NAME_TABLE_KIND, 4, 2, "None"},          {NAMES_NAME_TABLE_KIND, 5, 3, "Apple"},
    {NAMES_FIXED_POINT_KIND, 6, 0, "Binary"},       {NAMES_FIXED_POINT_KIND, 7, 1, "Decimal"},
    {NAMES_FIXED_POINT_KIND, 8, 2, "Rational"},
};

static size_t first_at_least(NameFamily family, uint64_t number)
{
    size_t low = 0, high = COUNT_OF(names);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (names[middle].family < family || (names[middle].family == family && names[middle].number < number))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *debug_name(NameFamily family, uint64_t number)
{
    size_t index = first_at_least(family, number);
    bool is_found = index < COUNT_OF(names) && names[index].family == family && names[index].number == number;
    return is_found ? names[index].name : NULL;
}

bool find_debug_name(NameFamily family, Text name, uint64_t *number)
{
    for (size_t i = first_at_least(family, 0); i < COUNT_OF(names) && names[i].family == family; i++) {
        if (text_equal(name, (Text){names[i].name, names[i].length})) {
            *number = names[i].number;
            return true;
        }
    }
    return false;
}

const char *take_debug_flag(NameFamily family, uint64_t *flags)
{
    uint64_t taken = 0;
    if (family == NAMES_FLAG) { /* Three groups of bits have a name as a whole. */
        taken = *flags & DIFlagPublic ? *flags & DIFlagPublic : *flags & DIFlagVirtualInheritance;
        if (!taken && (*flags & DIFlagIndirectVirtualBase) == DIFlagIndirectVirtualBase)
            taken = DIFlagIndirectVirtualBase;
    }
    for (uint64_t rest = *flags; rest && !taken; rest &= rest - 1)
        if (debug_name(family, rest & -rest))
            taken = rest & -rest;
    *flags &= ~taken;
    return taken ? debug_name(family, taken) : NULL;
}

uint32_t operation_argument_count(uint64_t operation)
{
    switch (operation) {
    case DW_OP_LLVM_convert:
    case DW_OP_LLVM_fragment:
    case DW_OP_LLVM_extract_bits_sext:
    case DW_OP_LLVM_extract_bits_zext:
    case DW_OP_bregx: return 2;
    case DW_OP_constu:
    case DW_OP_consts:
    case DW_OP_deref_size:
    case DW_OP_plus_uconst:
    case DW_OP_LLVM_tag_offset:
    case DW_OP_LLVM_entry_value:
    case DW_OP_LLVM_arg:
    case DW_OP_regx: return 1;
    default: return operation >= DW_OP_breg0 && operation <= DW_OP_breg31;
    }
}
