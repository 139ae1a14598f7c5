/* Writes attributes and calling conventions. */
#include "text/write/printer.h"

/* The order in which LLVM writes them. */
static const uint8_t written_order[] = {
    ATTR_ALLOCALIGN,
    ATTR_ALLOCPTR,
    ATTR_ALWAYSINLINE,
    ATTR_BUILTIN,
    ATTR_COLD,
    ATTR_CONVERGENT,
    ATTR_CORO_ONLY_DESTROY_WHEN_COMPLETE,
    ATTR_CORO_ELIDE_SAFE,
    ATTR_DEAD_ON_RETURN,
    ATTR_DEAD_ON_UNWIND,
    ATTR_DISABLE_SANITIZER_INSTRUMENTATION,
    ATTR_FN_RET_THUNK_EXTERN,
    ATTR_HOT,
    ATTR_HYBRID_PATCHABLE,
    ATTR_IMMARG,
    ATTR_INREG,
    ATTR_INLINEHINT,
    ATTR_JUMPTABLE,
    ATTR_MINSIZE,
    ATTR_MUSTPROGRESS,
    ATTR_NAKED,
    ATTR_NEST,
    ATTR_NOALIAS,
    ATTR_NOBUILTIN,
    ATTR_NOCALLBACK,
    ATTR_NOCF_CHECK,
    ATTR_NOCREATEUNDEFORPOISON,
    ATTR_NODIVERGENCESOURCE,
    ATTR_NODUPLICATE,
    ATTR_NOEXT,
    ATTR_NOFREE,
    ATTR_NOIMPLICITFLOAT,
    ATTR_NOINLINE,
    ATTR_NOMERGE,
    ATTR_NOPROFILE,
    ATTR_NORECURSE,
    ATTR_NOREDZONE,
    ATTR_NORETURN,
    ATTR_NOSANITIZE_BOUNDS,
    ATTR_NOSANITIZE_COVERAGE,
    ATTR_NOSYNC,
    ATTR_NOUNDEF,
    ATTR_NOUNWIND,
    ATTR_NONLAZYBIND,
    ATTR_NONNULL,
    ATTR_NULL_POINTER_IS_VALID,
    ATTR_OPTFORFUZZING,
    ATTR_OPTDEBUG,
    ATTR_OPTSIZE,
    ATTR_OPTNONE,
    ATTR_PRESPLITCOROUTINE,
    ATTR_READNONE,
    ATTR_READONLY,
    ATTR_RETURNED,
    ATTR_RETURNS_TWICE,
    ATTR_SIGNEXT,
    ATTR_SAFESTACK,
    ATTR_SANITIZE_ADDRESS,
    ATTR_SANITIZE_ALLOC_TOKEN,
    ATTR_SANITIZE_HWADDRESS,
    ATTR_SANITIZE_MEMTAG,
    ATTR_SANITIZE_MEMORY,
    ATTR_SANITIZE_NUMERICAL_STABILITY,
    ATTR_SANITIZE_REALTIME,
    ATTR_SANITIZE_REALTIME_BLOCKING,
    ATTR_SANITIZE_THREAD,
    ATTR_SANITIZE_TYPE,
    ATTR_SHADOWCALLSTACK,
    ATTR_SKIPPROFILE,
    ATTR_SPECULATABLE,
    ATTR_SPECULATIVE_LOAD_HARDENING,
    ATTR_SSP,
    ATTR_SSPREQ,
    ATTR_SSPSTRONG,
    ATTR_STRICTFP,
    ATTR_SWIFTASYNC,
    ATTR_SWIFTERROR,
    ATTR_SWIFTSELF,
    ATTR_WILLRETURN,
    ATTR_WRITABLE,
    ATTR_WRITEONLY,
    ATTR_ZEROEXT,
    ATTR_BYREF,
    ATTR_BYVAL,
    ATTR_ELEMENTTYPE,
    ATTR_INALLOCA,
    ATTR_PREALLOCATED,
    ATTR_SRET,
    ATTR_ALIGN,
    ATTR_ALLOCKIND,
    ATTR_ALLOCSIZE,
    ATTR_CAPTURES,
    ATTR_DEREFERENCEABLE,
    ATTR_DEREFERENCEABLE_OR_NULL,
    ATTR_MEMORY,
    ATTR_NOFPCLASS,
    ATTR_ALIGNSTACK,
    ATTR_UWTABLE,
    ATTR_VSCALE_RANGE,
    ATTR_RANGE,
    ATTR_INITIALIZES,
};

_Static_assert(COUNT_OF(written_order) == 0
#define ATTRIBUTE(...) +1
#include "ir/attributes.def"
               ,
               "every attribute has a place");

static void put_memory_effects(Printer *printer, MemoryEffects effects)
{
    Access usual = access_to(effects, MEMORY_OTHER);
    uint32_t count = usual != NO_ACCESS || effects == NO_EFFECTS;
    if (count != 0)
        put_string(printer->out, keyword_for(access_keywords, usual));
    for (const Keyword *kind = memory_kind_keywords; kind->text; kind++) {
        if (access_to(effects, kind->value) == usual)
            continue;
        put_separator(printer, count++);
        put_format(printer->out, "%s: %s", kind->text, keyword_for(access_keywords, access_to(effects, kind->value)));
    }
}

static void put_capture_components(Printer *printer, uint32_t components)
{
    if (components == CAPTURES_NONE)
        put(printer, "none");
    put_masks(printer, capture_keywords, components, "", ", ");
}

static void put_captures(Printer *printer, uint32_t captures)
{
    uint32_t other = captures >> CAPTURES_OTHER_SHIFT, returned = captures & CAPTURES_ALL;
    if (other != CAPTURES_NONE || other == returned)
        put_capture_components(printer, other);
    if (other == returned)
        return;
    put_separator(printer, other);
    put(printer, "ret: ");
    put_capture_components(printer, returned);
}

static void put_bounds(Printer *printer, Value bounds, uint64_t first)
{
    put_integer(printer, constant_element(printer->module, bounds, first), true);
    put(printer, ", ");
    put_integer(printer, constant_element(printer->module, bounds, first + 1), true);
}

static void put_ranges(Printer *printer, AttributeKind kind, Value bounds)
{
    IdSpan types = type_members(printer->module, constant_at(printer->module, bounds)->type);
    if (kind == ATTR_RANGE) {
        put_type(printer, types.items[0]);
        put(printer, " ");
        put_bounds(printer, bounds, 0);
        return;
    }
    for (uint32_t i = 0; i < types.count; i += 2) {
        put_separator(printer, i);
        put(printer, "(");
        put_bounds(printer, bounds, i);
        put(printer, ")");
    }
}

static void put_payload(Printer *printer, AttributeKind kind, uint64_t value)
{
    uint32_t high = (uint32_t)(value >> 32), low = (uint32_t)value;
    switch (kind) {
    case ATTR_UWTABLE: put_string(printer->out, keyword_for(unwind_table_keywords, UNWIND_TABLE_SYNC)); break;
    case ATTR_ALLOCSIZE:
    case ATTR_VSCALE_RANGE:
        put_unsigned(printer->out, high);
        if (kind == ATTR_VSCALE_RANGE || low != UINT32_MAX)
            put_format(printer->out, ",%u", low);
        break;
    case ATTR_ALLOCKIND:
        put(printer, "\"");
        put_masks(printer, allocation_kind_keywords, low, "", ",");
        put(printer, "\"");
        break;
    case ATTR_MEMORY: put_memory_effects(printer, low); break;
    case ATTR_NOFPCLASS: put_masks(printer, float_class_keywords, low, "", " "); break;
    case ATTR_CAPTURES: put_captures(printer, low); break;
    case ATTR_RANGE:
    case ATTR_INITIALIZES: put_ranges(printer, kind, low); break;
    default:
        if (attribute_info[kind].payload == PAYLOAD_TYPE)
            put_type(printer, low);
        else
            put_unsigned(printer->out, value);
    }
}

static void put_attribute(Printer *printer, AttributeKind kind, uint64_t value, AttributeStyle style)
{
    put(printer, " ");
    put_string(printer->out, attribute_info[kind].keyword);
    if (attribute_info[kind].payload == PAYLOAD_NONE || (kind == ATTR_UWTABLE && value != UNWIND_TABLE_SYNC))
        return;
    bool is_assigned = style == ATTRIBUTES_IN_GROUP && (kind == ATTR_ALIGN || kind == ATTR_ALIGNSTACK);
    char opening = is_assigned ? '=' : kind == ATTR_ALIGN ? ' ' : '(';
    put_char(printer->out, opening);
    put_payload(printer, kind, value);
    if (opening == '(')
        put(printer, ")");
}

void put_attributes(Printer *printer, AttributeSetId set, AttributeStyle style)
{
    Module *module = printer->module;
    for (size_t i = 0; i < COUNT_OF(written_order); i++)
        if (set_has(module, set, written_order[i]))
            put_attribute(printer, written_order[i], attribute_value(module, set, written_order[i], 0), style);
    for_each (attribute, attribute_set_at(module, set)) {
        if (attribute->kind != ATTR_STRING || style == ATTRIBUTES_IN_COMMENT)
            continue;
        put(printer, " ");
        put_quoted(printer->out, string_text(module, attribute->key));
        if (attribute->value != NO_STRING) {
            put(printer, "=");
            put_quoted(printer->out, string_text(module, (StringId)attribute->value));
        }
    }
}

void put_attribute_group(Printer *printer, AttributeSetId set)
{
    if (!set)
        return;
    put(printer, " #");
    put_unsigned(printer->out, group_number(printer->names, set));
}

void put_calling_convention(Printer *printer, uint32_t convention)
{
    if (convention == CONVENTION_C)
        return;
    if (keyword_for(convention_keywords, convention))
        put_keyword(printer, convention_keywords, convention);
    else if (convention - CONVENTION_RISCV_VLS < RISCV_VLS_COUNT)
        put_format(printer->out, " riscv_vls_cc(%u)", RISCV_VLS_LEAST << (convention - CONVENTION_RISCV_VLS));
    else
        put_format(printer->out, " cc%u", convention);
}
