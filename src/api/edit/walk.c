/* Walking IR, and changing what is there. */
#include "api/edit/edit.h"

static uint32_t find_next_function(Edit *edit)
{
    const GlobalVec *globals = &edit->module->globals;
    const hone_function *last = handle_numbered(edit->owner, edit->first);
    uint32_t place = last ? last->place : 0;
    if (last && (place >= globals->count || globals->items[place] != last->global))
        for (place = 0; place < globals->count && globals->items[place] != last->global;)
            place++;
    for (place += last != NULL; place < globals->count; place++) {
        if (!globals->items[place]->body)
            continue;
        uint32_t number = number_handle(edit, globals->items[place]);
        handle_numbered(edit->owner, number)->place = place;
        return number;
    }
    return 0;
}

hone_function *hone_next_function(hone_module *module, hone_function *function)
{
    uint32_t last = function && function->owner == module ? function->global->serial + 1 : 0;
    return handle_numbered(module, run_query((Edit){module, .first = last}, find_next_function));
}

static uint32_t find_next_block(Edit *edit)
{
    return edit->first ? next_block(edit->function, checked_block(edit, edit->first)) : edit->function->entry;
}

hone_block hone_next_block(hone_function *function, hone_block block)
{
    return run_query((Edit){.handle = function, .first = block}, find_next_block);
}

static uint32_t find_next_instruction(Edit *edit)
{
    if (!edit->second)
        return block_at(edit->function, checked_block(edit, edit->first))->first;
    bool is_erased = edit->second < edit->function->value_count && opcode_of(edit->function, edit->second) == OP_ERASED;
    return next_inst(edit->function, is_erased ? edit->second : checked_instruction(edit, edit->second));
}

hone_value hone_next_instruction(hone_function *function, hone_block block, hone_value instruction)
{
    return run_query((Edit){.handle = function, .first = block, .second = instruction}, find_next_instruction);
}

static Value operand_or_none(const Edit *edit, Value inst, uint32_t index)
{
    IdSpan operands = operands_of(edit->function, checked_instruction(edit, inst));
    return index < operands.count ? operands.items[index] : NO_VALUE;
}

static uint32_t find_next_use(Edit *edit)
{
    Function *function = edit->function;
    Use first = is_constant(checked_value(edit, edit->first)) ? NO_USE : first_use(function, edit->first);
    if (!first || !edit->second)
        return first;
    if (operand_or_none(edit, edit->second, edit->third) != edit->first)
        return NO_USE;
    return next_use(function, inst_at(function, edit->second)->first_operand + edit->third);
}

bool hone_next_use(hone_function *function, hone_value value, hone_use *use)
{
    Use next = run_query((Edit){.handle = function, .first = value, .second = use->user, .third = use->operand_index},
                         find_next_use);
    if (next)
        *use = (hone_use){user_of(function->global->body, next), operand_index(function->global->body, next)};
    return next != NO_USE;
}

/* ---- Questions ---- */

hone_value hone_function_value(hone_function *function)
{
    return function ? function->global->value : NO_VALUE;
}

static uint32_t get_type(Edit *edit)
{
    return type_of(edit->function, checked_value(edit, edit->first));
}

hone_type hone_type_of(hone_function *function, hone_value value)
{
    return run_query((Edit){.handle = function, .first = value}, get_type);
}

static uint32_t get_opcode(Edit *edit)
{
    return is_instruction(edit->function, checked_value(edit, edit->first)) ? opcode_of(edit->function, edit->first)
                                                                            : 0;
}

const char *hone_opcode(hone_function *function, hone_value value)
{
    uint32_t opcode = run_query((Edit){.handle = function, .first = value}, get_opcode);
    return opcode ? opcode_info[opcode].keyword : "";
}

static uint32_t get_constant(Edit *edit)
{
    return is_constant(edit->first) ? checked_constant(edit, edit->first) : NO_VALUE;
}

const char *hone_global_name(hone_module *module, hone_value value)
{
    const Global *global =
        run_query((Edit){module, .first = value}, get_constant) ? as_global(module->module, value) : NULL;
    return global ? global_name(module->module, global).bytes : "";
}

bool hone_as_integer(hone_module *module, hone_value value, int64_t *number)
{
    return run_query((Edit){module, .first = value}, get_constant) && match_signed_int(module->module, value, number);
}

static uint32_t get_operand(Edit *edit)
{
    return operand_or_none(edit, edit->first, edit->second);
}

hone_value hone_operand(hone_function *function, hone_value instruction, uint32_t index)
{
    return run_query((Edit){.handle = function, .first = instruction, .second = index}, get_operand);
}

static uint32_t get_incoming_block(Edit *edit)
{
    bool has_it = get_operand(edit) && opcode_of(edit->function, edit->first) == OP_PHI;
    return has_it ? phi_blocks(edit->function, edit->first).items[edit->second] : NO_BLOCK;
}

hone_block hone_incoming_block(hone_function *function, hone_value phi, uint32_t index)
{
    return run_query((Edit){.handle = function, .first = phi, .second = index}, get_incoming_block);
}

static uint32_t get_successor(Edit *edit)
{
    IdSpan successors = successors_of(edit->function, checked_block(edit, edit->first));
    return edit->second < successors.count ? successors.items[edit->second] : NO_BLOCK;
}

hone_block hone_successor(hone_function *function, hone_block block, uint32_t index)
{
    return run_query((Edit){.handle = function, .first = block, .second = index}, get_successor);
}

/* ---- Changes ---- */

static Value checked_replacement(const Edit *edit, Value old, Value new)
{
    if (type_of(edit->function, checked_value(edit, old)) != type_of(edit->function, checked_value(edit, new)))
        fail(FAILURE_USAGE, "a replacement must have the same type");
    return new;
}

static uint32_t change_operand(Edit *edit)
{
    set_operand(edit->function, edit->first, edit->second, checked_replacement(edit, get_operand(edit), edit->third));
    return 0;
}

void hone_set_operand(hone_function *function, hone_value instruction, uint32_t index, hone_value value)
{
    run_edit((Edit){.handle = function, .first = instruction, .second = index, .third = value}, change_operand);
}

static uint32_t replace_uses(Edit *edit)
{
    if (is_constant(edit->first))
        fail(FAILURE_USAGE, "constants and globals have no list of uses");
    if (checked_replacement(edit, edit->first, edit->second) != edit->first)
        replace_all_uses(edit->function, edit->first, edit->second);
    return 0;
}

void hone_replace_uses(hone_function *function, hone_value value, hone_value replacement)
{
    run_edit((Edit){.handle = function, .first = value, .second = replacement}, replace_uses);
}

static uint32_t erase(Edit *edit)
{
    if (use_count(edit->function, checked_instruction(edit, edit->first)) != 0)
        fail(FAILURE_USAGE, "an instruction that is still used cannot be erased");
    if (edit->handle->before == edit->first)
        edit->handle->before = next_inst(edit->function, edit->first);
    erase_inst(edit->function, edit->first);
    return 0;
}

void hone_erase(hone_function *function, hone_value unused_instruction)
{
    run_edit((Edit){.handle = function, .first = unused_instruction}, erase);
}
