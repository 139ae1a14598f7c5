/* A switch that only picks constants for phis becomes selects, arithmetic, a shift of a bit mask, or a table. */
#include "analysis/known_bits.h"
#include "analysis/range.h"
#include "analysis/target.h"
#include "ir/branch_weights.h"
#include "ir/fold.h"
#include "opt/cfg/simplifier.h"

enum {
    MOST_FOLDED = 4,
    MOST_OPERANDS = 4,
    MOST_PHIS = 8,
    FEWEST_TABLE_CASES = 3,
    LEAST_DENSITY_PERCENT = 40,
    REGISTER_BITS = 64,
};

typedef struct {
    Cases cases;
    uint32_t width;
    BlockId block, join;
    IdVec phis;
    Value *results; /* A row for each case, then for the default; a column for each phi. */
    bool has_default, has_default_results;
    Map index;
} Choice;

static Value *row_of(const Choice *choice, uint32_t number)
{
    return choice->results + (size_t)number * choice->phis.count;
}

static uint64_t case_number(CfgSimplifier *cfg, const Choice *choice, uint32_t number)
{
    return constant_at(cfg->module, choice->cases.list.items[number].constant)->bits;
}

/* ---- What each case picks ---- */

/* One that the linker can put in a table. */
static bool is_table_constant(const Module *module, Value value)
{
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_GLOBAL)
        return !constant->global->thread_local_mode && constant->global->dll_storage != DLL_IMPORT;
    if (constant->kind == CONSTANT_EXPRESSION && constant->opcode == OP_GEP) {
        for (uint32_t i = 0; i < constant->operand_count; i++)
            if (!is_table_constant(module, constant->operands[i]))
                return false;
        return true;
    }
    return constant->kind <= CONSTANT_POISON;
}

/* The subject and the arm's instructions, with their values in one case. */
typedef struct {
    Value values[MOST_FOLDED + 1], constants[MOST_FOLDED + 1];
    uint32_t count;
} Folded;

static Value folded_value(const Folded *folded, Value value)
{
    uint32_t place = span_find((IdSpan){folded->values, folded->count}, value);
    return place == NOT_FOUND ? value : folded->constants[place];
}

static bool fold_arm(CfgSimplifier *cfg, BlockId arm, Folded *folded)
{
    Function *function = cfg->function;
    for (Value inst = block_at(function, arm)->first; inst != terminator_of(function, arm);
         inst = next_inst(function, inst)) {
        Value operands[MOST_OPERANDS];
        uint32_t count = inst_at(function, inst)->operand_count;
        if (folded->count > MOST_FOLDED || count > MOST_OPERANDS || !opcode_has(opcode_of(function, inst), TRAIT_PURE))
            return false;
        for (uint32_t i = 0; i < count; i++)
            if (!is_constant(operands[i] = folded_value(folded, operand(function, inst, i))))
                return false;
        if (!has_one_use(function, inst) || block_of_use(function, first_use(function, inst)) != arm)
            return false;
        folded->values[folded->count] = inst;
        if (!(folded->constants[folded->count++] =
                  fold_instruction(function, cfg->scratch, inst, (IdSpan){operands, count})))
            return false;
    }
    return true;
}

static bool start_choice(CfgSimplifier *cfg, Choice *choice, BlockId join)
{
    choice->join = join;
    for_each_phi (phi, cfg->function, join) {
        if (choice->phis.count == MOST_PHIS)
            return false;
        vec_push(cfg->scratch, &choice->phis, phi);
    }
    if (!choice->phis.count || !can_edit_edges_into(cfg, join))
        return false;
    choice->results =
        arena_array(cfg->scratch, (size_t)(choice->cases.list.count + 1) * choice->phis.count, sizeof(Value));
    return true;
}

static bool find_results(CfgSimplifier *cfg, Choice *choice, const Case *item, uint32_t number)
{
    Folded folded = {
        .values = {choice->cases.subject}, .constants = {item->constant}, .count = item->constant != NO_VALUE};
    BlockId from = choice->block, join = item->target;
    if (!has_phis(cfg->function, join)) {
        from = join;
        join = jump_target(cfg->function, from);
        if (!join || !fold_arm(cfg, from, &folded))
            return false;
    }
    if (choice->join ? join != choice->join : !start_choice(cfg, choice, join))
        return false;
    for (uint32_t i = 0; i < choice->phis.count; i++) {
        Value result = folded_value(&folded, look_up_phi(cfg->pass, &choice->index, choice->phis.items[i], from));
        row_of(choice, number)[i] = result;
        /* A value that is not constant will do if it is the same in every case. */
        if (!is_table_constant(cfg->module, result) &&
            (block_of(cfg->function, result) == from && from != choice->block))
            return false;
    }
    return true;
}

/* Gives the join's phis these values on the edge from `from`, which the caller makes if it is not there. */
static void deliver(CfgSimplifier *cfg, const Choice *choice, BlockId from, const Value *values)
{
    Function *function = cfg->function;
    for (uint32_t column = 0; column < choice->phis.count; column++) {
        Value phi = choice->phis.items[column];
        bool has_entry = false;
        for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
            if (phi_blocks(function, phi).items[i] == from) {
                set_operand(function, phi, i, values[column]);
                has_entry = true;
            }
        if (!has_entry)
            add_phi_entry(function, phi, values[column], from);
    }
}

/* ---- Selects ---- */

/* The cases with one result. */
typedef struct {
    Value result;
    uint64_t count, first, second;
    uint64_t least, common_ones, any_ones, any_offset_ones;
} Group;

static Group group_of(CfgSimplifier *cfg, const Choice *choice, Value result)
{
    Group group = {.result = result, .common_ones = UINT64_MAX};
    for (uint32_t i = 0; i < choice->cases.list.count; i++) {
        uint64_t number = case_number(cfg, choice, i);
        if (row_of(choice, i)[0] != result)
            continue;
        if (!group.count || sign_extend(number, choice->width) < sign_extend(group.least, choice->width))
            group.least = number;
        *(group.count++ ? &group.second : &group.first) = number;
        group.common_ones &= number;
        group.any_ones |= number;
    }
    for (uint32_t i = 0; i < choice->cases.list.count; i++)
        if (row_of(choice, i)[0] == result)
            group.any_offset_ones |= (case_number(cfg, choice, i) - group.least) & low_bits(choice->width);
    return group;
}

static bool has_every_pattern(uint64_t bits, uint64_t count)
{
    return is_power_of_two(count) && (uint32_t)__builtin_popcountll(bits) == floor_log2(count);
}

/* NO_VALUE, with nothing built, if it takes more than a few instructions. */
static Value build_membership(CfgSimplifier *cfg, Builder *builder, const Choice *choice, const Group *group)
{
    Module *module = cfg->module;
    Value subject = choice->cases.subject;
    TypeId type = type_of(cfg->function, subject);
    uint64_t free_bits = group->any_ones & ~group->common_ones;
    if (has_every_pattern(free_bits, group->count)) {
        Value fixed =
            free_bits ? build_binary(builder, OP_AND, 0, subject, int_constant(module, type, ~free_bits)) : subject;
        return build_compare(builder, ICMP_EQ, fixed, int_constant(module, type, group->common_ones));
    }
    if (has_every_pattern(group->any_offset_ones, group->count)) {
        Value offset = build_binary(builder, OP_SUB, 0, subject, int_constant(module, type, group->least));
        Value fixed = build_binary(builder, OP_AND, 0, offset, int_constant(module, type, ~group->any_offset_ones));
        return build_compare(builder, ICMP_EQ, fixed, zero_constant(module, type));
    }
    if (group->count != 2)
        return NO_VALUE;
    Value is_first = build_compare(builder, ICMP_EQ, subject, int_constant(module, type, group->first));
    return build_binary(builder, OP_OR, 0, is_first,
                        build_compare(builder, ICMP_EQ, subject, int_constant(module, type, group->second)));
}

static bool choose_by_selects(CfgSimplifier *cfg, const Choice *choice)
{
    if (choice->phis.count != 1 || (choice->has_default && !choice->has_default_results))
        return false;
    uint32_t count = choice->cases.list.count;
    Value first = row_of(choice, 0)[0], second = NO_VALUE;
    for (uint32_t i = 1; i < count; i++) {
        Value result = row_of(choice, i)[0];
        if (result != first && second && result != second)
            return false;
        second = result == first ? second : result;
    }
    Group groups[2] = {group_of(cfg, choice, first), group_of(cfg, choice, second)};
    Value value = choice->has_default ? row_of(choice, count)[0] : NO_VALUE;
    if (!value) {
        if (groups[0].count > groups[1].count && second)
            SWAP(groups[0], groups[1]);
        value = groups[1].result;
    }
    uint32_t group_count = choice->has_default && second ? 2 : 1;
    if (!value || !is_constant(first) || is_local(second) || is_local(value) || (group_count == 2 && count > 2))
        return false;
    Builder builder = plain_builder(cfg->function, terminator_of(cfg->function, choice->block));
    for (uint32_t i = group_count; i-- > 0;) {
        Value is_member = build_membership(cfg, &builder, choice, &groups[i]);
        if (!is_member)
            return false;
        with_name(cfg, is_member, "switch.selectcmp");
        value = groups[i].result == TRUE_VALUE && value == FALSE_VALUE
                    ? is_member
                    : with_name(cfg, build_select(&builder, is_member, groups[i].result, value), "switch.select");
    }
    deliver(cfg, choice, choice->block, &value);
    jump_to(cfg, choice->block, choice->join);
    return true;
}

/* ---- Tables ---- */

typedef enum { COLUMN_SINGLE, COLUMN_LINEAR, COLUMN_BITS, COLUMN_ARRAY, COLUMN_IMPOSSIBLE } ColumnKind;

typedef struct {
    ColumnKind kind;
    TypeId type;
    Value *entries; /* Poison where none is read. */
    Value single;
    uint64_t start, step;
} Column;

/* Entry i is for the subject first + (i << shift). */
typedef struct {
    uint64_t first, size;
    uint32_t shift;
    bool needs_range_check, needs_hole_check;
    Column columns[MOST_PHIS];
} Table;

static uint64_t entry_of(CfgSimplifier *cfg, const Choice *choice, const Table *table, uint32_t number)
{
    return ((case_number(cfg, choice, number) - table->first) & low_bits(choice->width)) >> table->shift;
}

static bool is_dense(uint64_t count, uint64_t last_entry)
{
    return last_entry < UINT32_MAX && count * 100 >= (last_entry + 1) * LEAST_DENSITY_PERCENT;
}

static bool lay_out_table(CfgSimplifier *cfg, const Choice *choice, Table *table)
{
    uint32_t count = choice->cases.list.count, width = choice->width;
    int64_t least = INT64_MAX, most = INT64_MIN;
    uint64_t highest = 0, differences = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t number = case_number(cfg, choice, i);
        least = min_signed(least, sign_extend(number, width));
        most = max_signed(most, sign_extend(number, width));
        highest = max_unsigned(highest, number);
        differences |= number ^ case_number(cfg, choice, 0);
    }
    uint64_t last = (uint64_t)most - (uint64_t)least;
    bool fills_holes = !choice->has_default || choice->has_default_results;
    /* A few more entries save the subtraction. */
    if (highest <= last || (fills_holes && highest < 8 && is_dense(count, highest))) {
        least = 0;
        last = highest;
    }
    *table = (Table){.first = (uint64_t)least & low_bits(width)};
    if (!is_dense(count, last) && count > FEWEST_TABLE_CASES && least + (int64_t)last == most &&
        !((case_number(cfg, choice, 0) - table->first) & low_bits((uint32_t)__builtin_ctzll(differences))))
        table->shift = (uint32_t)__builtin_ctzll(differences);
    last >>= table->shift;
    if (last >= REGISTER_BITS && !is_dense(count, last))
        return false;
    table->size = last + 1;
    KnownBits known = known_bits(anywhere_in(cfg->function), choice->cases.subject);
    bool covers_all = last == low_bits(width) || (!table->first && !table->shift && possible_ones(known) <= last);
    table->needs_range_check = choice->has_default && !covers_all;
    table->needs_hole_check = !fills_holes && table->size > count;
    return !table->needs_hole_check || (count > FEWEST_TABLE_CASES && table->size <= REGISTER_BITS);
}

static bool find_line(const Module *module, Column *column, uint64_t size)
{
    uint64_t mask = low_bits(integer_width(module, column->type)), next, number;
    if (!match_int(module, column->entries[0], &column->start) || !match_int(module, column->entries[1], &next))
        return false;
    column->step = (next - column->start) & mask;
    for (uint64_t i = 2; i < size; i++)
        if (!is_poison(module, column->entries[i]) &&
            (!match_int(module, column->entries[i], &number) || number != ((column->start + i * column->step) & mask)))
            return false;
    return true;
}

static ColumnKind classify_column(CfgSimplifier *cfg, Column *column, uint64_t size)
{
    Module *module = cfg->module;
    bool is_single = true, are_numbers = true, are_constants = true;
    column->single = poison_constant(module, column->type);
    for (uint64_t i = 0; i < size; i++) {
        Value entry = column->entries[i];
        if (is_poison(module, entry))
            continue;
        is_single &= is_poison(module, column->single) || entry == column->single;
        column->single = entry;
        are_numbers &= is_constant_kind(module, entry, CONSTANT_INT) || is_undef_or_poison(module, entry);
        are_constants &= is_table_constant(module, entry);
    }
    if (is_single)
        return COLUMN_SINGLE;
    if (is_integer_type(module, column->type) && are_numbers) {
        if (find_line(module, column, size))
            return COLUMN_LINEAR;
        if (integer_width(module, column->type) * size <= REGISTER_BITS)
            return COLUMN_BITS;
    }
    bool is_loadable = column->type <= PTR_TYPE && column->type >= HALF_TYPE;
    return are_constants && is_loadable ? COLUMN_ARRAY : COLUMN_IMPOSSIBLE;
}

static bool allows_arrays(CfgSimplifier *cfg)
{
    AttributeSetId attributes = attributes_at(cfg->module, cfg->function->global->attributes, FUNCTION_PLACE);
    return cfg->options.makes_tables && cfg->module->target->has_lookup_tables &&
           !text_is(string_attribute(cfg->module, attributes, TEXT("no-jump-tables")), "true");
}

static bool fill_table(CfgSimplifier *cfg, const Choice *choice, Table *table)
{
    uint32_t count = choice->cases.list.count;
    for (uint32_t i = 0; i < choice->phis.count; i++) {
        Column *column = &table->columns[i];
        column->type = type_of(cfg->function, choice->phis.items[i]);
        column->entries = arena_array(cfg->scratch, table->size, sizeof(Value));
        Value hole =
            choice->has_default_results ? row_of(choice, count)[i] : poison_constant(cfg->module, column->type);
        for (uint64_t entry = 0; entry < table->size; entry++)
            column->entries[entry] = hole;
        for (uint32_t number = 0; number < count; number++)
            column->entries[entry_of(cfg, choice, table, number)] = row_of(choice, number)[i];
        column->kind = classify_column(cfg, column, table->size);
        if (column->kind == COLUMN_IMPOSSIBLE ||
            (column->kind == COLUMN_ARRAY && !(allows_arrays(cfg) && is_dense(count, table->size - 1))))
            return false;
        if (!cfg->options.makes_tables && (column->kind == COLUMN_BITS || table->needs_hole_check))
            return false;
    }
    return true;
}

/* Bits [index * width, (index + 1) * width) of a constant, as that type. */
static Value build_bit_field(CfgSimplifier *cfg, Builder *builder, uint64_t bits, uint64_t size, Value index,
                             TypeId type)
{
    Module *module = cfg->module;
    uint32_t width = integer_width(module, type);
    TypeId word = size * width <= 32 ? I32_TYPE : I64_TYPE;
    Value amount = build_resize(builder, index, word, false);
    if (width > 1)
        amount = build_binary(builder, OP_MUL, WRAP_FLAGS, amount, int_constant(module, word, width));
    Value shifted =
        with_name(cfg, build_binary(builder, OP_LSHR, 0, int_constant(module, word, bits), amount), "switch.downshift");
    return with_name(cfg, build_resize(builder, shifted, type, false), "switch.masked");
}

static Value build_array_load(CfgSimplifier *cfg, Builder *builder, const Column *column, uint64_t size, Value index)
{
    Module *module = cfg->module;
    const Global *user = cfg->function->global;
    Value contents =
        aggregate_constant(module, array_type(module, column->type, size), (IdSpan){column->entries, (uint32_t)size});
    Text name = arena_format(cfg->scratch, "switch.table." TEXT_FORMAT, TEXT_ARGUMENT(global_name(module, user)));
    /* The validator tells globals apart by name, before they get their final ones. */
    if (cfg->table_count++)
        name = arena_format(cfg->scratch, TEXT_FORMAT ".%u", TEXT_ARGUMENT(name), cfg->table_count - 1);
    Alignment alignment = type_layout(module, column->type)->abi;
    Value table = add_private_constant(module, user, name, contents, alignment)->value;
    index = build_resize(builder, index, index_type(module, type_of(cfg->function, table)), false);
    Value address = with_name(cfg, build_gep(builder, GEP_FLAGS, column->type, IDS(table, index)), "switch.gep");
    return with_name(cfg, build_load(builder, column->type, address, alignment), "switch.load");
}

static Value build_column(CfgSimplifier *cfg, Builder *builder, const Column *column, uint64_t size, Value index)
{
    Module *module = cfg->module;
    if (column->kind == COLUMN_SINGLE)
        return column->single;
    if (column->kind == COLUMN_ARRAY)
        return build_array_load(cfg, builder, column, size, index);
    if (column->kind == COLUMN_BITS) {
        uint64_t bits = 0, number;
        for (uint64_t i = 0; i < size; i++)
            if (match_int(module, column->entries[i], &number))
                bits |= number << (i * integer_width(module, column->type));
        return build_bit_field(cfg, builder, bits, size, index, column->type);
    }
    Value value = build_resize(builder, index, column->type, false);
    if (column->step != 1)
        value =
            with_name(cfg, build_binary(builder, OP_MUL, 0, value, int_constant(module, column->type, column->step)),
                      "switch.idx.mult");
    if (column->start)
        value =
            with_name(cfg, build_binary(builder, OP_ADD, 0, value, int_constant(module, column->type, column->start)),
                      "switch.offset");
    return value;
}

/* Ends the builder's block with a branch to the default unless `condition` holds, and goes on in a new block. */
static void guard_lookup(CfgSimplifier *cfg, Builder *builder, const Choice *choice, Value condition,
                         const char *suffix)
{
    Function *function = cfg->function;
    BlockId block = builder->block, otherwise = choice->cases.otherwise.target;
    BlockId next = split_block_before(function, builder->before,
                                      derived_name(cfg->module, block_at(function, block)->name, suffix));
    copy_phi_edge(function, otherwise, next, block);
    set_terminator(function, cfg->scratch, block, OP_BR, IDS(condition), IDS(next, otherwise));
    if (choice->cases.has_weights) {
        double weights[2] = {0, choice->cases.otherwise.weight};
        for_each (item, &choice->cases.list)
            weights[0] += item->weight;
        set_branch_weights(function, cfg->scratch, terminator_of(function, block), weights, 2);
    }
    builder->block = next;
    revisit_block(cfg, next);
}

static bool choose_by_table(CfgSimplifier *cfg, const Choice *choice)
{
    Module *module = cfg->module;
    Table table;
    if (choice->cases.list.count < FEWEST_TABLE_CASES || !lay_out_table(cfg, choice, &table) ||
        !fill_table(cfg, choice, &table))
        return false;
    Builder builder = plain_builder(cfg->function, terminator_of(cfg->function, choice->block));
    Value index = choice->cases.subject;
    TypeId type = type_of(cfg->function, index);
    if (table.first)
        index = with_name(cfg, build_binary(&builder, OP_SUB, 0, index, int_constant(module, type, table.first)),
                          "switch.tableidx");
    /* The rotation puts the values between entries out of range. */
    if (table.shift)
        index = build_intrinsic(&builder, INTRINSIC_FSHL, type,
                                IDS(index, index, int_constant(module, type, choice->width - table.shift)));
    if (table.needs_range_check)
        guard_lookup(cfg, &builder, choice,
                     build_compare(&builder, ICMP_ULT, index, int_constant(module, type, table.size)), ".lookup");
    if (table.needs_hole_check) {
        uint64_t present = 0;
        for (uint32_t i = 0; i < choice->cases.list.count; i++)
            present |= UINT64_C(1) << entry_of(cfg, choice, &table, i);
        guard_lookup(cfg, &builder, choice, build_bit_field(cfg, &builder, present, table.size, index, I1_TYPE),
                     ".present");
    }
    Value values[MOST_PHIS];
    for (uint32_t i = 0; i < choice->phis.count; i++)
        values[i] = build_column(cfg, &builder, &table.columns[i], table.size, index);
    deliver(cfg, choice, builder.block, values);
    jump_to(cfg, builder.block, choice->join);
    return true;
}

bool switch_to_values(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    Choice choice = {.block = block, .cases = read_cases(function, cfg->scratch, terminator)};
    choice.width = range_width(cfg->module, type_of(function, choice.cases.subject));
    uint32_t count = choice.cases.list.count;
    for (uint32_t i = 0; i < count; i++)
        if (!choice.width || !find_results(cfg, &choice, &choice.cases.list.items[i], i))
            return false;
    choice.has_default = !is_unreachable_block(function, choice.cases.otherwise.target);
    choice.has_default_results = choice.has_default && find_results(cfg, &choice, &choice.cases.otherwise, count);
    if (choose_by_selects(cfg, &choice))
        return true;
    for (uint32_t i = 0; choice.has_default_results && i < choice.phis.count; i++) {
        Value result = row_of(&choice, count)[i];
        choice.has_default_results = is_table_constant(cfg->module, result) || result == row_of(&choice, 0)[i];
    }
    return cfg->options.makes_arithmetic && choose_by_table(cfg, &choice);
}
