/* Building blocks and instructions. */
#include "api/edit/edit.h"
#include "text/keywords.h"

static uint32_t get_argument(Edit *edit)
{
    if (edit->first >= edit->function->argument_count)
        fail(FAILURE_USAGE, "the function has no argument %u", edit->first);
    return argument_at(edit->first);
}

hone_value hone_argument(hone_function *function, uint32_t index)
{
    return run_query((Edit){.handle = function, .first = index}, get_argument);
}

/* ---- Positions ---- */

static uint32_t append_block(Edit *edit)
{
    return add_block(edit->function, NO_BLOCK, NO_STRING);
}

hone_block hone_add_block(hone_function *function)
{
    return run_edit((Edit){.handle = function}, append_block);
}

static uint32_t set_position(Edit *edit)
{
    edit->handle->before = edit->number ? checked_instruction(edit, edit->first) : NO_VALUE;
    return edit->handle->block =
               edit->number ? block_of(edit->function, edit->first) : checked_block(edit, edit->first);
}

void hone_position_at_end(hone_function *function, hone_block block)
{
    run_query((Edit){.handle = function, .first = block}, set_position);
}

void hone_position_before(hone_function *function, hone_value instruction)
{
    run_query((Edit){.handle = function, .first = instruction, .number = true}, set_position);
}

hone_block hone_current_block(hone_function *function)
{
    return function ? function->block : NO_BLOCK;
}

static Builder *builder_of(Edit *edit)
{
    if (!edit->builder.block)
        fail(FAILURE_USAGE, "no position has been given for new instructions");
    checked_block(edit, edit->builder.block);
    if (edit->builder.before)
        position_before(&edit->builder, checked_instruction(edit, edit->builder.before));
    else if (terminator_of(edit->function, edit->builder.block))
        fail(FAILURE_USAGE, "block %u has its terminator already", edit->builder.block);
    return &edit->builder;
}

static TypeId checked_type_of(const Edit *edit, Value value)
{
    return checked_sized_type(edit, type_of(edit->function, checked_value(edit, value)));
}

static Value checked_operand(const Edit *edit, Value value)
{
    checked_type_of(edit, value);
    return value;
}

/* ---- Operations ---- */

static Text take_word(const char **text)
{
    Text word = {*text, strcspn(*text, " ")};
    *text += word.length + strspn(*text + word.length, " ");
    return word;
}

static Inst parse_operation(const char *spelling)
{
    const char *rest = spelling;
    Text name = take_word(&rest);
    Inst shape = {.opcode = OP_ADD, .predicate = PREDICATE_END};
    while (shape.opcode <= OP_FREEZE && !text_is(name, opcode_info[shape.opcode].keyword))
        shape.opcode++;
    bool is_known = shape.opcode <= OP_FREEZE;
    while (is_known && *rest) {
        Text word = take_word(&rest);
        const Keyword *flag = find_keyword(flag_keywords, word);
        shape.flags |= flag ? flag->value : 0;
        Predicate predicate = shape.opcode == OP_ICMP ? ICMP_EQ : FCMP_FALSE,
                  last = shape.opcode == OP_ICMP ? ICMP_SLE : FCMP_TRUE;
        while (!flag && predicate <= last && !text_is(word, predicate_keywords[predicate]))
            predicate++;
        is_known = flag || (is_compare_opcode(shape.opcode) && predicate <= last);
        shape.predicate = flag ? shape.predicate : predicate;
    }
    if (!is_known || (shape.flags & ~opcode_info[shape.opcode].allowed_flags) ||
        is_compare_opcode(shape.opcode) != (shape.predicate != PREDICATE_END))
        fail(FAILURE_USAGE, "'%s' is not an operation", spelling);
    shape.variant = is_compare_opcode(shape.opcode) ? shape.predicate : 0;
    return shape;
}

static uint32_t build_operation(Edit *edit)
{
    Inst shape = parse_operation(edit->text);
    bool takes_two = is_binary_opcode(shape.opcode) || is_compare_opcode(shape.opcode);
    if (edit->list.count != 1u + takes_two || is_cast_opcode(shape.opcode) != (edit->number != 0) ||
        shape.opcode == OP_SELECT)
        fail(FAILURE_USAGE, "'%s' is built by another call", edit->text);
    for_each (value, &edit->list)
        shape.type = checked_type_of(edit, *value);
    if (is_cast_opcode(shape.opcode))
        shape.type = checked_sized_type(edit, edit->first);
    else if (is_compare_opcode(shape.opcode))
        shape.type = type_shaped_like(edit->module, shape.type, I1_TYPE);
    return build(builder_of(edit), shape, edit->list, NO_IDS);
}

hone_value hone_unary(hone_function *function, const char *operation, hone_value value)
{
    return run_edit((Edit){.handle = function, .text = operation, .list = IDS(value)}, build_operation);
}

hone_value hone_binary(hone_function *function, const char *operation, hone_value left, hone_value right)
{
    return run_edit((Edit){.handle = function, .text = operation, .list = IDS(left, right)}, build_operation);
}

hone_value hone_cast(hone_function *function, const char *operation, hone_value value, hone_type type)
{
    return run_edit((Edit){.handle = function, .text = operation, .first = type, .list = IDS(value), .number = true},
                    build_operation);
}

static uint32_t make_select(Edit *edit)
{
    return build_select(builder_of(edit), checked_operand(edit, edit->first), checked_operand(edit, edit->second),
                        checked_operand(edit, edit->third));
}

hone_value hone_select(hone_function *function, hone_value condition, hone_value if_true, hone_value if_false)
{
    return run_edit((Edit){.handle = function, .first = condition, .second = if_true, .third = if_false}, make_select);
}

static uint32_t access_member(Edit *edit)
{
    TypeId type = checked_type_of(edit, edit->first);
    bool is_vector = is_vector_type(edit->module, type);
    if (!(is_vector || is_aggregate_type(edit->module, type)) || edit->third >= element_count(edit->module, type))
        fail(FAILURE_USAGE, "the value has no member %u", edit->third);
    if (!edit->number)
        return (is_vector ? build_extract_element : build_extract_value)(builder_of(edit), edit->first, edit->third);
    return (is_vector ? build_insert_element : build_insert_value)(builder_of(edit), edit->first,
                                                                   checked_operand(edit, edit->second), edit->third);
}

hone_value hone_extract(hone_function *function, hone_value whole, uint32_t index)
{
    return run_edit((Edit){.handle = function, .first = whole, .third = index}, access_member);
}

hone_value hone_insert(hone_function *function, hone_value whole, hone_value member, uint32_t index)
{
    return run_edit((Edit){.handle = function, .first = whole, .second = member, .third = index, .number = true},
                    access_member);
}

/* ---- Memory and calls ---- */

static Alignment natural_alignment(const Edit *edit, TypeId type)
{
    return type_layout(edit->module, checked_sized_type(edit, type))->abi;
}

static uint32_t make_variable(Edit *edit)
{
    Function *function = edit->function;
    Builder builder = {function, function->entry, .before = block_at(function, function->entry)->first};
    edit->owner->has_variables = true;
    return build_alloca(&builder, edit->first, natural_alignment(edit, edit->first));
}

hone_value hone_variable(hone_function *function, hone_type type)
{
    return run_edit((Edit){.handle = function, .first = type}, make_variable);
}

static uint32_t make_load(Edit *edit)
{
    return build_load(builder_of(edit), edit->first, checked_operand(edit, edit->second),
                      natural_alignment(edit, edit->first));
}

hone_value hone_load(hone_function *function, hone_type type, hone_value address)
{
    return run_edit((Edit){.handle = function, .first = type, .second = address}, make_load);
}

static uint32_t make_store(Edit *edit)
{
    return build_store(builder_of(edit), edit->first, checked_operand(edit, edit->second),
                       natural_alignment(edit, checked_type_of(edit, edit->first)));
}

void hone_store(hone_function *function, hone_value value, hone_value address)
{
    run_edit((Edit){.handle = function, .first = value, .second = address}, make_store);
}

static IdSpan checked_operands(const Edit *edit, Value first)
{
    Value *values = arena_array(&edit->owner->context->scratch, (size_t)edit->list.count + 1, sizeof *values);
    values[0] = checked_operand(edit, first);
    for (uint32_t i = 0; i < edit->list.count; i++)
        values[i + 1] = checked_operand(edit, edit->list.items[i]);
    return (IdSpan){values, edit->list.count + 1};
}

static uint32_t make_element(Edit *edit)
{
    return build_gep(builder_of(edit), GEP_INBOUNDS, checked_sized_type(edit, edit->first),
                     checked_operands(edit, edit->second));
}

hone_value hone_element(hone_function *function, hone_type type, hone_value address, const hone_value *indices,
                        uint32_t count)
{
    return run_edit((Edit){.handle = function, .first = type, .second = address, .list = {indices, count}},
                    make_element);
}

static uint32_t make_call(Edit *edit)
{
    Module *module = edit->module;
    Value *operands = (Value *)checked_operands(edit, edit->second).items;
    memmove(operands, operands + 1, edit->list.count * sizeof *operands);
    operands[edit->list.count] = edit->second;

    const Global *callee =
        edit->first ? as_global(module, edit->second) : checked_global(edit, edit->second, GLOBAL_FUNCTION);
    Signature signature = {.type = edit->first ? checked_type(edit, edit->first) : callee->value_type,
                           .calling_convention = callee ? callee->calling_convention : CONVENTION_C};
    if (type_kind(module, signature.type) != TYPE_FUNCTION)
        fail(FAILURE_USAGE, "a call takes a function type");
    Inst shape = {.opcode = OP_CALL,
                  .type = type_at(module, signature.type)->result,
                  .signature = intern_signature(module, signature, NULL)};
    return build(builder_of(edit), shape, (IdSpan){operands, edit->list.count + 1}, NO_IDS);
}

hone_value hone_call(hone_function *function, hone_type type, hone_value callee, const hone_value *arguments,
                     uint32_t count)
{
    return run_edit((Edit){.handle = function, .first = type, .second = callee, .list = {arguments, count}}, make_call);
}

/* ---- Control flow ---- */

static uint32_t make_phi(Edit *edit)
{
    return add_phi(edit->function, checked_block(edit, edit->builder.block), checked_sized_type(edit, edit->first),
                   NO_STRING);
}

hone_value hone_phi(hone_function *function, hone_type type)
{
    return run_edit((Edit){.handle = function, .first = type}, make_phi);
}

static uint32_t add_incoming(Edit *edit)
{
    if (opcode_of(edit->function, checked_value(edit, edit->first)) != OP_PHI)
        fail(FAILURE_USAGE, "%u is not a phi", edit->first);
    add_phi_entry(edit->function, edit->first, checked_operand(edit, edit->second), checked_block(edit, edit->third));
    return 0;
}

void hone_add_incoming(hone_function *function, hone_value phi, hone_value value, hone_block from)
{
    run_edit((Edit){.handle = function, .first = phi, .second = value, .third = from}, add_incoming);
}

static uint32_t make_terminator(Edit *edit)
{
    if (builder_of(edit)->before)
        fail(FAILURE_USAGE, "a terminator goes at the end of a block");
    for_each (value, &edit->list)
        checked_operand(edit, *value);
    for_each (block, &edit->other_list)
        checked_block(edit, *block);
    return build(&edit->builder, (Inst){.opcode = (Opcode)edit->number, .type = VOID_TYPE}, edit->list,
                 edit->other_list);
}

static void end_block(hone_function *function, Opcode opcode, IdSpan operands, IdSpan targets)
{
    run_edit((Edit){.handle = function, .list = operands, .other_list = targets, .number = opcode}, make_terminator);
}

void hone_jump(hone_function *function, hone_block target)
{
    end_block(function, OP_BR, NO_IDS, IDS(target));
}

void hone_branch(hone_function *function, hone_value condition, hone_block if_true, hone_block if_false)
{
    end_block(function, OP_BR, IDS(condition), IDS(if_true, if_false));
}

static uint32_t make_switch(Edit *edit)
{
    BlockId *targets = arena_array(&edit->owner->context->scratch, (size_t)edit->other_list.count + 1, sizeof *targets);
    targets[0] = edit->second;
    copy_bytes(targets + 1, edit->other_list.items, edit->other_list.count * sizeof *targets);
    edit->list = checked_operands(edit, edit->first);
    edit->other_list = (IdSpan){targets, edit->list.count};
    return make_terminator(edit);
}

void hone_switch(hone_function *function, hone_value value, hone_block otherwise, const hone_value *cases,
                 const hone_block *targets, uint32_t count)
{
    run_edit((Edit){.handle = function,
                    .first = value,
                    .second = otherwise,
                    .list = {cases, count},
                    .other_list = {targets, count},
                    .number = OP_SWITCH},
             make_switch);
}

void hone_return(hone_function *function, hone_value value)
{
    end_block(function, OP_RET, (IdSpan){&value, value != NO_VALUE}, NO_IDS);
}

void hone_unreachable(hone_function *function)
{
    end_block(function, OP_UNREACHABLE, NO_IDS, NO_IDS);
}
