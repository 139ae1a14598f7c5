/* The intrinsics that pass values between the lanes of a wave. */
#include "interpret/gpu/operations.h"
#include "interpret/gpu/workgroup.h"

typedef struct {
    Machine *machine;
    const WorkItem *items;
    uint64_t active;
    Value call;
} Exchange;

bool is_cross_lane_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_BALLOT:
    case INTRINSIC_AMDGCN_ICMP:
    case INTRINSIC_AMDGCN_FCMP:
    case INTRINSIC_AMDGCN_READFIRSTLANE:
    case INTRINSIC_AMDGCN_READLANE:
    case INTRINSIC_AMDGCN_WRITELANE:
    case INTRINSIC_AMDGCN_DS_BPERMUTE:
    case INTRINSIC_AMDGCN_DS_PERMUTE:
    case INTRINSIC_AMDGCN_DS_SWIZZLE:
    case INTRINSIC_AMDGCN_MOV_DPP:
    case INTRINSIC_AMDGCN_UPDATE_DPP: return true;
    default: return false;
    }
}

static bool is_active(const Exchange *exchange, uint32_t lane)
{
    return lane < WAVE_SIZE && (exchange->active >> lane & 1);
}

static Datum argument_in(const Exchange *exchange, uint32_t lane, uint32_t index)
{
    exchange->machine->frame = exchange->items[lane].frame;
    return operand_datum(exchange->machine, exchange->call, index);
}

static uint32_t number_in(const Exchange *exchange, uint32_t lane, uint32_t index)
{
    return (uint32_t)defined_word(exchange->machine, argument_in(exchange, lane, index), "the choice of a lane");
}

static Cell ballot(const Exchange *exchange, Intrinsic intrinsic)
{
    Cell mask = {0};
    for (uint32_t lane = 0; lane < WAVE_SIZE; lane++) {
        if (!is_active(exchange, lane))
            continue;
        Datum vote = argument_in(exchange, lane, 0);
        if (intrinsic != INTRINSIC_AMDGCN_BALLOT) {
            Inst comparison = {.opcode = intrinsic == INTRINSIC_AMDGCN_ICMP ? OP_ICMP : OP_FCMP,
                               .predicate = (Predicate)number_in(exchange, lane, 2)};
            if (comparison.opcode == OP_ICMP ? comparison.predicate < ICMP_EQ || comparison.predicate > ICMP_SLE
                                             : comparison.predicate > FCMP_TRUE)
                return (Cell){.undef = UINT64_MAX, .is_poison = true};
            Datum operands[] = {vote, argument_in(exchange, lane, 1)};
            vote = new_datum(exchange->machine, I1_TYPE);
            compute_operation(exchange->machine, &comparison, operands, 2, vote);
        }
        mask.bits |= (vote.cells->bits & 1) << lane;
        mask.undef |= (vote.cells->undef & 1) << lane;
    }
    return mask;
}

/* Returns false, and leaves the result alone, if that lane is off. */
static bool take_from(const Exchange *exchange, uint32_t lane, uint32_t index, Datum result)
{
    if (is_active(exchange, lane))
        copy_datum(exchange->machine, result.cells, argument_in(exchange, lane, index));
    return is_active(exchange, lane);
}

/* `value` is the index of the argument that moves. update.dpp has the old value before it. */
static void move_by_pattern(const Exchange *exchange, uint32_t lane, uint32_t value, Datum result)
{
    take_from(exchange, lane, 0, result);
    if (!dpp_writes_lane(number_in(exchange, lane, value + 2), number_in(exchange, lane, value + 3), lane))
        return;
    if (!take_from(exchange, dpp_source_lane(number_in(exchange, lane, value + 1), lane), value, result) &&
        number_in(exchange, lane, value + 4))
        set_word(exchange->machine, result, 0);
}

static void compute_lane(const Exchange *exchange, Intrinsic intrinsic, uint32_t lane, Datum result)
{
    Machine *machine = exchange->machine;
    set_word(machine, result, 0);
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_READFIRSTLANE:
        take_from(exchange, (uint32_t)__builtin_ctzll(exchange->active), 0, result);
        break;
    case INTRINSIC_AMDGCN_READLANE:
        if (!take_from(exchange, number_in(exchange, lane, 1) % WAVE_SIZE, 0, result))
            set_arbitrary(machine, result);
        break;
    case INTRINSIC_AMDGCN_WRITELANE:
        take_from(exchange, lane, number_in(exchange, lane, 1) % WAVE_SIZE == lane ? 0 : 2, result);
        break;
    case INTRINSIC_AMDGCN_DS_BPERMUTE:
        take_from(exchange, number_in(exchange, lane, 0) / 4 % WAVE_SIZE, 1, result);
        break;
    case INTRINSIC_AMDGCN_DS_PERMUTE:
        for (uint32_t sender = 0; sender < WAVE_SIZE; sender++)
            if (is_active(exchange, sender) && number_in(exchange, sender, 0) / 4 % WAVE_SIZE == lane)
                take_from(exchange, sender, 1, result);
        break;
    case INTRINSIC_AMDGCN_DS_SWIZZLE:
        if (number_in(exchange, lane, 1) >= FIRST_UNKNOWN_SWIZZLE)
            machine_stop(machine, STOP_UNSUPPORTED, "this swizzle is not modelled");
        take_from(exchange, swizzle_source_lane(number_in(exchange, lane, 1), lane), 0, result);
        break;
    default: move_by_pattern(exchange, lane, intrinsic == INTRINSIC_AMDGCN_UPDATE_DPP, result);
    }
}

void exchange_across_lanes(Machine *machine, const WorkItem *items, uint64_t active)
{
    const Frame *first = items[__builtin_ctzll(active)].frame;
    Exchange exchange = {machine, items, active, first->step->inst};
    Intrinsic intrinsic = intrinsic_of(first->code->function, exchange.call);
    bool is_vote = intrinsic == INTRINSIC_AMDGCN_BALLOT || intrinsic == INTRINSIC_AMDGCN_ICMP ||
                   intrinsic == INTRINSIC_AMDGCN_FCMP;
    Cell votes = is_vote ? ballot(&exchange, intrinsic) : (Cell){0};
    for (uint32_t lane = 0; lane < WAVE_SIZE; lane++) {
        if (!is_active(&exchange, lane))
            continue;
        machine->frame = items[lane].frame;
        Datum result = result_datum(machine, exchange.call);
        if (is_vote) {
            set_word(machine, result, (int64_t)votes.bits);
            result.cells->undef = votes.undef & low_bits(integer_width(machine->module, result.type));
            result.cells->is_poison = votes.is_poison;
        } else {
            compute_lane(&exchange, intrinsic, lane, result);
        }
    }
}
