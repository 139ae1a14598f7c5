#include "bitcode/numbering.h"
#include "support/bitset.h"

typedef struct {
    MetadataId node;
    uint32_t next_operand;
} Visit;

typedef struct {
    Numbering *numbering;
    Module *module;
    Arena *arena;
    BitSet seen_signatures, seen_attachments;
    Vec(Visit) path;
    IdVec strings, constants, distinct, uniqued; /* Metadata. */
    uint32_t scanned_distinct;
} Walk;

static inline bool is_listed(const Listing *listing, uint32_t id)
{
    return id < listing->places.count && listing->places.items[id];
}

static void mark(Arena *arena, Listing *listing, uint32_t id, uint32_t place)
{
    vec_cover(arena, &listing->places, id + 1);
    listing->places.items[id] = place;
}

bool add_to_listing(Arena *arena, Listing *listing, uint32_t id)
{
    if (is_listed(listing, id))
        return false;
    vec_push(arena, &listing->order, id);
    mark(arena, listing, id, listing->order.count);
    return true;
}

/* ---- Types, constants and attributes. Their nesting is bounded. ---- */

static void list_new_type(Walk *walk, TypeId id);

static inline void list_type(Walk *walk, TypeId type)
{
    if (UNLIKELY(!is_listed(&walk->numbering->types, type)))
        list_new_type(walk, type);
}

static void list_new_type(Walk *walk, TypeId id)
{
    const Type *type = type_at(walk->module, id);
    if (type->element)
        list_type(walk, type->element);
    for (uint32_t i = 0; i < type->member_count; i++)
        list_type(walk, type->members[i]);
    add_to_listing(walk->arena, &walk->numbering->types, id);
}

static Value expression(Module *module, Opcode opcode, TypeId type, IdSpan operands)
{
    return intern_constant(module, (Constant){.kind = CONSTANT_EXPRESSION, .opcode = opcode, .type = type}, operands);
}

Value encodable_constant(const Numbering *numbering, Value value)
{
    Module *module = numbering->module;
    const Constant *constant = constant_at(module, value);
    TypeId type = constant->type;
    if (constant->kind == CONSTANT_BLOCK_ADDRESS &&
        !map_get(&numbering->labelled_blocks, key_pair(constant->operands[0], constant->detail)))
        return expression(module, OP_INTTOPTR, type, IDS(int_constant(module, I32_TYPE, 1)));
    if (constant->kind != CONSTANT_SPLAT || is_fixed_vector_type(module, type) || is_zero(module, value) ||
        constant_at(module, constant->operands[0])->kind <= CONSTANT_FLOAT)
        return value;
    Value poison = poison_constant(module, type),
          mask = zero_constant(module, type_shaped_like(module, type, I32_TYPE));
    Value first =
        expression(module, OP_INSERTELEMENT, type, IDS(poison, constant->operands[0], zero_constant(module, I64_TYPE)));
    return expression(module, OP_SHUFFLEVECTOR, type, IDS(first, poison, mask));
}

static void list_metadata(Walk *walk, MetadataId root);
static void list_new_constant(Walk *walk, Value value);

static inline void list_constant(Walk *walk, Value value)
{
    if (UNLIKELY(!is_listed(&walk->numbering->values, value & ~CONSTANT_TAG)) && value)
        list_new_constant(walk, value);
}

static void list_new_constant(Walk *walk, Value value)
{
    const Constant *constant = constant_at(walk->module, encodable_constant(walk->numbering, value));
    if (constant->kind == CONSTANT_METADATA) {
        list_metadata(walk, constant->detail);
        return;
    }
    list_type(walk, constant->type);
    if (constant->kind == CONSTANT_INLINE_ASM || constant->opcode == OP_GEP)
        list_type(walk, constant->detail);
    add_to_listing(walk->arena, &walk->numbering->values, value & ~CONSTANT_TAG);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        list_constant(walk, constant->operands[i]);
}

static void list_attributes(Walk *walk, AttributeListId list)
{
    if (!list || !add_to_listing(walk->arena, &walk->numbering->attribute_lists, list))
        return;
    AttributePlace end = (AttributePlace)attribute_list_at(walk->module, list)->parameter_count;
    for (AttributePlace place = FUNCTION_PLACE; place < end; place++)
        for_each (attribute, attribute_set_at(walk->module, attributes_at(walk->module, list, place)))
            if (attribute_info[attribute->kind].payload == PAYLOAD_TYPE)
                list_type(walk, (TypeId)attribute->value);
}

/* ---- Metadata. Uniqued nodes are listed after their operands, so that a reader can intern them at once. ---- */

/* Wide integers are spelled out in their node's record. */
static uint32_t count_of_references(const Metadata *node)
{
    return node->kind == MD_ENUMERATOR         ? DI_ENUMERATOR_VALUE
           : node->kind == MD_FIXED_POINT_TYPE ? DI_FIXED_NUMERATOR
                                               : node->operand_count;
}

static inline void meet_metadata(Walk *walk, MetadataId id)
{
    if (!id || is_listed(&walk->numbering->metadata, id))
        return;
    mark(walk->arena, &walk->numbering->metadata, id, 1);
    const Metadata *metadata = metadata_at(walk->module, id);
    if (metadata->kind == MD_STRING)
        vec_push(walk->arena, &walk->strings, id);
    else if (metadata->kind == MD_CONSTANT)
        vec_push(walk->arena, &walk->constants, id);
    else if (metadata->is_distinct)
        vec_push(walk->arena, &walk->distinct, id);
    else
        vec_push(walk->arena, &walk->path, (Visit){id, 0});
}

static void follow_path(Walk *walk)
{
    while (walk->path.count) {
        Visit *visit = &vec_last(&walk->path);
        const Metadata *node = metadata_at(walk->module, visit->node);
        uint32_t depth = walk->path.count, index = visit->next_operand, count = count_of_references(node);
        while (index < count && walk->path.count == depth)
            meet_metadata(walk, node_operands(node).items[index++]);
        if (walk->path.count == depth)
            vec_push(walk->arena, &walk->uniqued, vec_pop(&walk->path).node);
        else
            walk->path.items[depth - 1].next_operand = index;
    }
}

static void list_metadata(Walk *walk, MetadataId root)
{
    meet_metadata(walk, root);
    follow_path(walk);
    while (walk->scanned_distinct < walk->distinct.count) {
        const Metadata *node = metadata_at(walk->module, walk->distinct.items[walk->scanned_distinct++]);
        for (uint32_t i = 0, count = count_of_references(node); i < count; i++) {
            meet_metadata(walk, node_operands(node).items[i]);
            follow_path(walk);
        }
    }
}

static inline void list_root(Walk *walk, MetadataId root)
{
    if (root && !is_listed(&walk->numbering->metadata, root))
        list_metadata(walk, root);
}

static void list_attachments(Walk *walk, AttachmentsId list)
{
    if (!bitset_add(&walk->seen_attachments, list))
        return;
    Attachments attachments = attachments_at(walk->module, list);
    for_each (attachment, &attachments) {
        add_to_listing(walk->arena, &walk->numbering->attachment_kinds, attachment->kind);
        list_root(walk, attachment->node);
    }
}

MetadataId value_as_metadata(Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    return constant->kind == CONSTANT_METADATA ? constant->detail : constant_metadata(module, value);
}

/* ---- Functions ---- */

static void list_debug_info(Walk *walk, const Function *function)
{
    MetadataId previous = NO_METADATA;
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        MetadataId location = location_of(function, inst);
        if (location && location != previous) {
            IdSpan operands = node_operands(metadata_at(walk->module, previous = location));
            for_each (scope, &operands)
                list_root(walk, *scope);
        }
        for_each_record (id, function, inst) {
            const DebugRecord *record = &function->records[id];
            IdSpan nodes = IDS(record->location, record->variable, record->expression, record->assign_id,
                               record->address_expression);
            for_each (node, &nodes)
                list_root(walk, *node);
            IdSpan values = record_values(function, id);
            for_each (value, &values)
                if (is_constant(*value))
                    list_root(walk, value_as_metadata(walk->module, *value));
            if (is_constant(record->address))
                list_root(walk, value_as_metadata(walk->module, record->address));
        }
    }
}

static void list_signature(Walk *walk, SignatureId id)
{
    const Signature *signature = signature_at(walk->module, id);
    list_type(walk, signature->type);
    list_attributes(walk, signature->attributes);
    for (uint32_t i = 0; i < signature->bundle_count; i++)
        add_to_listing(walk->arena, &walk->numbering->bundle_tags, signature->bundles[i].tag);
}

static void list_function(Walk *walk, const Function *function)
{
    for (Value value = function->argument_count + 1; value < function->value_count; value++) {
        const Inst *inst = &function->insts[value];
        assert(inst->block && inst->opcode != OP_ERASED);
        list_type(walk, inst->type);
        if (inst->detail) {
            if (inst->opcode == OP_GEP || inst->opcode == OP_ALLOCA)
                list_type(walk, inst->element_type);
            else if (is_call_opcode(inst->opcode) && bitset_add(&walk->seen_signatures, inst->signature))
                list_signature(walk, inst->signature);
            else if (inst->opcode >= OP_LOAD && inst->opcode <= OP_ATOMICRMW)
                add_to_listing(walk->arena, &walk->numbering->sync_scopes, inst->sync_scope);
        }
        const Value *operands = function->operands + inst->first_operand;
        if (UNLIKELY(inst->opcode == OP_AS_METADATA) && is_constant(operands[0]))
            list_root(walk, value_as_metadata(walk->module, operands[0]));
        for (uint32_t i = 0; i < inst->operand_count; i++) /* A local stands in as a constant that is always listed. */
            list_constant(walk, is_constant(operands[i]) ? operands[i] : function->global->value);
    }
    for (Value inst = 1; function->attachments && inst < function->value_count; inst++)
        list_attachments(walk, function->attachments[inst]);
    if (function->locations || function->first_records)
        list_debug_info(walk, function);
}

/* ---- The module ---- */

static void list_globals(Walk *walk)
{
    Numbering *numbering = walk->numbering;
    for (unsigned kind = GLOBAL_VARIABLE; kind <= GLOBAL_IFUNC; kind++)
        for_each (global, &walk->module->globals)
            if ((*global)->kind == kind)
                add_to_listing(walk->arena, &numbering->values, (*global)->value & ~CONSTANT_TAG);
    numbering->global_count = numbering->values.order.count;
    for_each (global, &walk->module->globals) {
        const Function *function = (*global)->body;
        for (BlockId block = 1; function && block < function->block_count; block++)
            if (function->blocks[block].address_label)
                map_put(walk->arena, &numbering->labelled_blocks,
                        key_pair((*global)->value, function->blocks[block].address_label), block);
    }
}

static void list_global_parts(Walk *walk, const Global *global)
{
    list_type(walk, constant_at(walk->module, global->value)->type);
    list_type(walk, global->value_type);
    list_attributes(walk, global->attributes);
    IdSpan constants = IDS(global->initializer, global->personality, global->prefix, global->prologue);
    for_each (constant, &constants)
        list_constant(walk, *constant);
}

/* Instructions count backwards to their operands, so the constants that were met first, the common ones, go last. */
static void reverse_constants(Numbering *numbering)
{
    Listing *values = &numbering->values;
    for (uint32_t low = numbering->global_count, high = values->order.count; low + 1 < high; low++, high--) {
        SWAP(values->order.items[low], values->order.items[high - 1]);
        SWAP(values->places.items[values->order.items[low]], values->places.items[values->order.items[high - 1]]);
    }
}

static void order_metadata(Walk *walk)
{
    Listing *metadata = &walk->numbering->metadata;
    const IdVec *groups[] = {&walk->strings, &walk->constants, &walk->distinct, &walk->uniqued};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for_each (id, groups[i]) {
            vec_push(walk->arena, &metadata->order, *id);
            metadata->places.items[*id] = metadata->order.count;
        }
    }
    walk->numbering->string_count = walk->strings.count;
}

void number_module(Numbering *numbering)
{
    Module *module = numbering->module;
    Arena *arena = numbering->arena;
    Walk walk = {
        numbering,
        module,
        arena,
        .seen_signatures = bitset_new(arena, interner_count(&module->signatures)),
        .seen_attachments = bitset_new(arena, interner_count(&module->attachments)),
    };
    vec_cover(arena, &numbering->values.places, interner_count(&module->constants));
    vec_cover(arena, &numbering->metadata.places, interner_count(&module->metadata));
    vec_cover(arena, &numbering->attribute_lists.places, interner_count(&module->attribute_lists));
    add_to_listing(arena, &numbering->sync_scopes,
                   intern_sync_scope(module, intern_string(module, TEXT("singlethread"))));
    add_to_listing(arena, &numbering->sync_scopes, 0);

    list_globals(&walk);
    /* LLVM prints attachments in the order of their kinds' numbers, which this keeps as they were in text. */
    for (uint32_t i = 0; i < numbering->global_count; i++) {
        const Global *global = numbered_global(numbering, i);
        list_attachments(&walk, global->attachments);
        if (global->body)
            list_function(&walk, global->body);
    }
    for_each (global, &module->globals)
        list_global_parts(&walk, *global);
    for_each (named, &module->named_metadata)
        for_each (node, &named->operands)
            list_root(&walk, *node);
    for (uint32_t i = 0; i < walk.constants.count; i++)
        list_constant(&walk, metadata_value(module, walk.constants.items[i]));
    reverse_constants(numbering);
    order_metadata(&walk);
}
