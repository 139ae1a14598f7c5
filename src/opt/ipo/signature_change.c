#include "opt/ipo/signature_change.h"
#include "ir/debug_schema.h"

static TypeId changed_type(Pass *pass, const SignatureChange *change)
{
    const Type *old = type_at(pass->module, change->function->value_type);
    IdVec parameters = {0};
    for (uint32_t i = 0; i < old->member_count; i++) {
        if (!change->parameters[i].is_dropped)
            vec_push(pass->scratch, &parameters, old->members[i]);
        for_each (part, &change->parameters[i].parts)
            vec_push(pass->scratch, &parameters, part->type);
    }
    return function_type(pass->module, change->drops_result ? VOID_TYPE : old->result, SPAN_OF(&parameters),
                         old->is_vararg && !change->drops_variable_arguments);
}

/* What was reached through a loaded pointer is now reached through an argument. */
static AttributeSetId with_promoted_pointers(Module *module, const SignatureChange *change, AttributeSetId set)
{
    MemoryEffects effects = (MemoryEffects)attribute_value(module, set, ATTR_MEMORY, ANY_EFFECTS), wider = effects;
    for (uint32_t i = 0; i < change->function->body->argument_count; i++)
        for_each (part, &change->parameters[i].parts)
            if (is_pointer_type(module, scalar_type(module, part->type)))
                wider |=
                    effects_on(MEMORY_ARGUMENT, access_to(effects, MEMORY_OTHER) | access_to(effects, MEMORY_ERRNO));
    return wider == effects ? set : set_with(module, set, (Attribute){.kind = ATTR_MEMORY, .value = wider});
}

static AttributeListId changed_attributes(Pass *pass, const SignatureChange *change, AttributeListId old)
{
    Module *module = pass->module;
    uint32_t fixed_count = change->function->body->argument_count;
    uint32_t count = change->drops_variable_arguments
                         ? fixed_count
                         : (uint32_t)max_unsigned(fixed_count, attribute_list_at(module, old)->parameter_count);
    IdVec sets = {0};
    for (uint32_t i = 0; i < count; i++) {
        AttributeSetId set = attributes_at(module, old, (AttributePlace)i);
        if (change->drops_result)
            set = set_without(module, set, ATTR_RETURNED);
        if (sets.count > 1) /* It may stand only first or second. */
            set = set_without(module, set, ATTR_SRET);
        if (i >= fixed_count || !change->parameters[i].is_dropped)
            vec_push(pass->scratch, &sets, set);
        else
            vec_cover(pass->scratch, &sets, sets.count + change->parameters[i].parts.count);
    }
    AttributeSetId own = with_promoted_pointers(module, change, attributes_at(module, old, FUNCTION_PLACE));
    /* These two name parameters, by their places or by their attributes. */
    own = set_without(module, set_without(module, own, ATTR_ALLOCSIZE), ATTR_ALLOCKIND);
    return intern_attribute_list(module, own, change->drops_result ? 0 : attributes_at(module, old, RESULT_PLACE),
                                 SPAN_OF(&sets));
}

static IdSpan changed_operands(Pass *pass, const SignatureChange *change, Function *caller, Value call)
{
    Builder builder = plain_builder(caller, call);
    uint32_t fixed_count = change->function->body->argument_count, argument_count = call_arguments(caller, call).count;
    IdVec operands = {0};
    for (uint32_t i = 0; i < inst_at(caller, call)->operand_count; i++) {
        Value old = operand(caller, call, i);
        if (i < fixed_count ? !change->parameters[i].is_dropped
                            : i >= argument_count || !change->drops_variable_arguments)
            vec_push(pass->scratch, &operands, old);
        for (uint32_t j = 0; i < fixed_count && j < change->parameters[i].parts.count; j++) {
            const LoadedPart *part = &change->parameters[i].parts.items[j];
            if (caller->global == change->function && old == argument_at(i)) {
                vec_push(pass->scratch, &operands, part->argument);
                continue;
            }
            Value loaded =
                build_load(&builder, part->type, build_byte_offset(&builder, 0, old, part->offset), part->alignment);
            set_name(caller, loaded, derived_name(pass->module, name_of(caller, old), ".val"));
            vec_push(pass->scratch, &operands, loaded);
        }
    }
    return SPAN_OF(&operands);
}

static void poison_uses(Function *function, Value value)
{
    replace_all_uses(function, value, poison_constant(function->module, type_of(function, value)));
}

static void change_call(Pass *pass, const SignatureChange *change, TypeId type, Function *caller, Value call)
{
    const Signature *old = signature_of(caller, call);
    Signature signature = *old;
    signature.type = type;
    signature.attributes = changed_attributes(pass, change, old->attributes);
    Inst shape = *inst_at(caller, call);
    shape.signature = intern_signature(pass->module, signature, old->bundles);
    if (change->drops_result) {
        shape.type = VOID_TYPE;
        shape.flags = 0;
    }
    IdSpan operands = changed_operands(pass, change, caller, call);
    Builder builder = plain_builder(caller, call);
    Value changed = build(&builder, shape, operands, shape.opcode == OP_INVOKE ? targets_of(caller, call) : NO_IDS);
    set_attachment(caller, changed, ATTACH_PROF, attachment_of(caller, call, ATTACH_PROF));
    if (shape.type == type_of(caller, call)) {
        replace_and_erase(caller, call, changed);
    } else {
        poison_uses(caller, call);
        erase_inst(caller, call);
    }
}

static void change_body(Pass *pass, const SignatureChange *change)
{
    Function *function = change->function->body;
    IdVec arguments = {0};
    for (uint32_t i = 0; i < function->argument_count; i++) {
        if (change->parameters[i].is_dropped)
            poison_uses(function, argument_at(i));
        else
            vec_push(pass->scratch, &arguments, argument_at(i));
        for_each (part, &change->parameters[i].parts)
            vec_push(pass->scratch, &arguments, part->argument);
    }
    for (BlockId block = function->entry; block && change->drops_result; block = next_block(function, block))
        if (opcode_of(function, terminator_of(function, block)) == OP_RET)
            set_operands(function, terminator_of(function, block), NO_IDS, NO_IDS);
    compact_with_arguments(function, SPAN_OF(&arguments), pass->scratch);
}

/* Tells a debugger not to call the function, or read its result, as its source type would suggest. */
static void mark_uncallable(Module *module, const Global *function)
{
    MetadataId subprogram = find_attachment(module, function->attachments, ATTACH_DBG);
    MetadataId type = metadata_operand(module, subprogram, DI_SUBPROGRAM_TYPE);
    if (metadata_kind(module, type) != MD_SUBROUTINE_TYPE)
        return;
    NodeParts parts = node_parts(module, type);
    uint64_t numbers[MAX_NODE_NUMBERS];
    parts.numbers = memcpy(numbers, parts.numbers, parts.number_count * sizeof *numbers);
    numbers[DN_SUBROUTINE_CONVENTION] = DW_CC_nocall;
    set_node_operand(module, subprogram, DI_SUBPROGRAM_TYPE, make_node(module, parts));
}

void change_signatures(Pass *pass, const SignatureChange *changes, uint32_t count, const Mentions *mentions)
{
    for (const SignatureChange *change = changes; change < changes + count; change++) {
        TypeId type = changed_type(pass, change);
        for_each (mention, &mentions[change->function->serial])
            change_call(pass, change, type, mention->owner->body, mention->reference.inst);
    }
    for (const SignatureChange *change = changes; change < changes + count; change++) {
        change->function->attributes = changed_attributes(pass, change, change->function->attributes);
        change->function->value_type = changed_type(pass, change);
        change_body(pass, change);
        mark_uncallable(pass->module, change->function);
    }
}
