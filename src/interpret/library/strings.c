/* string.h, and the small functions of integers in stdlib.h and ctype.h. */
#include "interpret/library/model.h"

enum {
    IS_LIMITED = 1,
    RETURNS_END = 2,
    APPENDS = 4,
    MAY_OVERLAP = 8,
    FROM_THE_END = 16,
    STOPS_AT_NUL = 32,
    IS_NEGATED = 64
};

static uint64_t limit_argument(Machine *machine, const Call *call, int variant)
{
    return variant & IS_LIMITED ? unsigned_argument(machine, call, call->argument_count - 1) : UINT64_MAX;
}

static Text string_argument(Machine *machine, const Call *call, uint32_t index)
{
    return load_string(machine, pointer_argument(machine, call, index), UINT64_MAX);
}

/* ---- Copying ---- */

static void run_memcpy(Machine *machine, const Call *call, int variant)
{
    uint64_t size = unsigned_argument(machine, call, 2);
    copy_memory(machine, call->arguments[0].cells, call->arguments[1].cells, size, variant & MAY_OVERLAP);
    *call->result.cells = pointer_plus(*call->arguments[0].cells, variant & RETURNS_END ? size : 0);
}

static void run_bcopy(Machine *machine, const Call *call, int variant)
{
    copy_memory(machine, call->arguments[1].cells, call->arguments[0].cells, limit_argument(machine, call, variant),
                true);
}

/* Also bzero, which has no value to set and no result. */
static void run_memset(Machine *machine, const Call *call, int variant)
{
    bool has_value = call->argument_count == 3;
    set_memory(machine, call->arguments[0].cells, has_value ? *call->arguments[1].cells : (Cell){0},
               limit_argument(machine, call, variant));
    if (has_value)
        *call->result.cells = *call->arguments[0].cells;
}

static void run_strcpy(Machine *machine, const Call *call, int variant)
{
    uint64_t limit = limit_argument(machine, call, variant);
    Cell start = pointer_argument(machine, call, 0), from = pointer_argument(machine, call, 1);
    Cell to = pointer_plus(start, variant & APPENDS ? load_string(machine, start, UINT64_MAX).length : 0);
    uint64_t length = load_string(machine, from, limit).length;
    bool pads = (variant & IS_LIMITED) && !(variant & APPENDS);
    Cell end = pointer_plus(to, length);
    copy_memory(machine, &to, &from, length + (length < limit), false);
    set_memory(machine, &end, (Cell){0}, pads ? limit - length : 1);
    *call->result.cells = variant & RETURNS_END ? end : start;
}

/* ---- Measuring and searching ---- */

static void run_strlen(Machine *machine, const Call *call, int variant)
{
    set_word(machine, call->result,
             (int64_t)load_string(machine, pointer_argument(machine, call, 0), limit_argument(machine, call, variant))
                 .length);
}

static void run_wcslen(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    uint64_t size = 4, length = 0;
    metadata_int(machine->module, module_flag(machine->module, TEXT("wchar_size")), &size);
    for (;; length++) {
        uint8_t bits = 0;
        for (uint64_t i = 0; i < size; i++)
            bits |= load_byte(machine, pointer_argument(machine, call, 0), length * size + i);
        if (!bits)
            break;
    }
    set_word(machine, call->result, (int64_t)length);
}

static void run_memchr(Machine *machine, const Call *call, int variant)
{
    Cell start = pointer_argument(machine, call, 0), found = {0};
    uint8_t wanted = (uint8_t)unsigned_argument(machine, call, 1);
    for (uint64_t i = 0, limit = limit_argument(machine, call, variant); i < limit; i++) {
        uint8_t byte = load_byte(machine, start, i);
        if (byte == wanted)
            found = pointer_plus(start, i);
        if ((byte == wanted && !(variant & FROM_THE_END)) || (!byte && (variant & STOPS_AT_NUL)))
            break;
    }
    *call->result.cells = found;
}

static void run_strstr(Machine *machine, const Call *call, int wants_any_byte)
{
    const char *text = string_argument(machine, call, 0).bytes, *pattern = string_argument(machine, call, 1).bytes;
    const char *found = wants_any_byte ? strpbrk(text, pattern) : strstr(text, pattern);
    *call->result.cells = found ? pointer_plus(*call->arguments[0].cells, (uint64_t)(found - text)) : (Cell){0};
}

static void run_strspn(Machine *machine, const Call *call, int variant)
{
    const char *text = string_argument(machine, call, 0).bytes, *set = string_argument(machine, call, 1).bytes;
    set_word(machine, call->result, (int64_t)(variant & IS_NEGATED ? strcspn(text, set) : strspn(text, set)));
}

static bool is_only_compared_with_zero(const Machine *machine, Value call)
{
    const Function *function = machine->frame->code->function;
    Value next = next_inst(function, call);
    return has_one_use(function, call) && opcode_of(function, next) == OP_ICMP && operand(function, next, 0) == call &&
           is_zero(machine->module, operand(function, next, 1));
}

static void run_memcmp(Machine *machine, const Call *call, int variant)
{
    Cell left = pointer_argument(machine, call, 0), right = pointer_argument(machine, call, 1);
    uint64_t limit = limit_argument(machine, call, variant);
    for (uint32_t i = 0; i < 2 && limit && !(variant & STOPS_AT_NUL); i++)
        check_access(machine, call->arguments[i].cells, limit, 0, ACCESS_READ);
    int difference = 0;
    for (uint64_t i = 0; i < limit && !difference; i++) {
        uint8_t byte = load_byte(machine, left, i);
        difference = byte - load_byte(machine, right, i);
        if (!byte && (variant & STOPS_AT_NUL))
            break;
    }
    /* Only the sign is promised. */
    if (difference && !is_only_compared_with_zero(machine, call->inst))
        note_latitude(machine, (uint64_t)difference);
    set_word(machine, call->result, difference);
}

/* ---- Integers ---- */

typedef enum { ABSOLUTE_VALUE, FIRST_SET_BIT, IS_DIGIT, IS_ASCII, TO_ASCII } IntegerFunction;

static void run_integer_function(Machine *machine, const Call *call, int function)
{
    int64_t number = signed_argument(machine, call, 0);
    const int64_t results[] = {
        [ABSOLUTE_VALUE] = number < 0 ? (int64_t)-(uint64_t)number : number,
        [FIRST_SET_BIT] = __builtin_ffsll(number),
        [IS_DIGIT] = number >= '0' && number <= '9',
        [IS_ASCII] = number >= 0 && number < 128,
        [TO_ASCII] = number & 127,
    };
    if (function == ABSOLUTE_VALUE && wide_is_signed_min(lane_of(machine, call->arguments[0], 0).bits))
        machine_stop(machine, STOP_UNDEFINED, "an absolute value overflows");
    set_word(machine, call->result, results[function]);
}

const Model string_models[] = {
    {"memcpy", "p:ppi", run_memcpy, 0},
    {"mempcpy", "p:ppi", run_memcpy, RETURNS_END},
    {"memmove", "p:ppi", run_memcpy, MAY_OVERLAP},
    {"bcopy", "v:ppi", run_bcopy, IS_LIMITED},
    {"memset", "p:pii", run_memset, IS_LIMITED},
    {"bzero", "v:pi", run_memset, IS_LIMITED},
    {"strcpy", "p:pp", run_strcpy, 0},
    {"stpcpy", "p:pp", run_strcpy, RETURNS_END},
    {"strncpy", "p:ppi", run_strcpy, IS_LIMITED},
    {"stpncpy", "p:ppi", run_strcpy, IS_LIMITED | RETURNS_END},
    {"strcat", "p:pp", run_strcpy, APPENDS},
    {"strncat", "p:ppi", run_strcpy, APPENDS | IS_LIMITED},
    {"strlen", "i:p", run_strlen, 0},
    {"strnlen", "i:pi", run_strlen, IS_LIMITED},
    {"wcslen", "i:p", run_wcslen, 0},
    {"memchr", "p:pii", run_memchr, IS_LIMITED},
    {"memrchr", "p:pii", run_memchr, IS_LIMITED | FROM_THE_END},
    {"strchr", "p:pi", run_memchr, STOPS_AT_NUL},
    {"strrchr", "p:pi", run_memchr, STOPS_AT_NUL | FROM_THE_END},
    {"strstr", "p:pp", run_strstr, false},
    {"strpbrk", "p:pp", run_strstr, true},
    {"strspn", "i:pp", run_strspn, 0},
    {"strcspn", "i:pp", run_strspn, IS_NEGATED},
    {"memcmp", "i:ppi", run_memcmp, IS_LIMITED},
    {"bcmp", "i:ppi", run_memcmp, IS_LIMITED},
    {"strcmp", "i:pp", run_memcmp, STOPS_AT_NUL},
    {"strncmp", "i:ppi", run_memcmp, STOPS_AT_NUL | IS_LIMITED},
    {"abs", "i:i", run_integer_function, ABSOLUTE_VALUE},
    {"labs", "i:i", run_integer_function, ABSOLUTE_VALUE},
    {"llabs", "i:i", run_integer_function, ABSOLUTE_VALUE},
    {"ffs", "i:i", run_integer_function, FIRST_SET_BIT},
    {"ffsl", "i:i", run_integer_function, FIRST_SET_BIT},
    {"ffsll", "i:i", run_integer_function, FIRST_SET_BIT},
    {"isdigit", "i:i", run_integer_function, IS_DIGIT},
    {"isascii", "i:i", run_integer_function, IS_ASCII},
    {"toascii", "i:i", run_integer_function, TO_ASCII},
    {0},
};
