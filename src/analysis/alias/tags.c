/* What metadata says of aliasing: the front end's type tags, and the scopes that inlining makes of `noalias`. */
#include "analysis/alias/tables.h"

enum { MAX_TYPE_DEPTH = 64, MAX_SCOPE_PAIRS = 4096 };

/* ---- Types. A type node is a name, then pairs of a member's type and offset; a scalar's one member is its parent.
 * ---- */

typedef struct {
    MetadataId base, access;
    uint64_t offset;
} TypeTag;

static bool read_tag(const Module *module, MetadataId node, TypeTag *tag)
{
    IdSpan fields = tuple_items(module, node);
    if (fields.count < 3 || !metadata_int(module, fields.items[2], &tag->offset))
        return false;
    tag->base = fields.items[0];
    tag->access = fields.items[1];
    return metadata_kind(module, metadata_operand(module, tag->access, 0)) == MD_STRING &&
           metadata_kind(module, tag->base) == MD_TUPLE;
}

bool is_tagged_constant(const Module *module, AttachmentsId tags)
{
    MetadataId node = find_attachment(module, tags, ATTACH_TBAA);
    TypeTag tag;
    uint64_t flag;
    return tuple_items(module, node).count == 4 && read_tag(module, node, &tag) &&
           metadata_int(module, metadata_operand(module, node, 3), &flag) && (flag & 1);
}

static MetadataId common_ancestor(const Module *module, MetadataId a, MetadataId b)
{
    MetadataId path[MAX_TYPE_DEPTH];
    uint32_t length = 0;
    for (; a && length < MAX_TYPE_DEPTH; a = metadata_operand(module, a, 1))
        path[length++] = a;
    for (uint32_t steps = 0; b && steps < MAX_TYPE_DEPTH; b = metadata_operand(module, b, 1), steps++)
        if (span_contains((IdSpan){path, length}, b))
            return b;
    return NO_METADATA;
}

/* The member that holds `*offset`, which becomes the offset in it. */
static MetadataId member_holding(const Module *module, MetadataId type, uint64_t *offset)
{
    IdSpan fields = tuple_items(module, type);
    if (fields.count < 2)
        return NO_METADATA;
    uint32_t low = 0, high = (fields.count - 1) / 2;
    uint64_t start = 0;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        metadata_int(module, fields.items[2 + 2 * middle], &start);
        *(start <= *offset ? &low : &high) = middle;
    }
    if (high && metadata_int(module, fields.items[2 + 2 * low], &start))
        *offset -= start;
    return fields.items[1 + 2 * low];
}

/* Whether `inner` can be about a part of what `outer` is about; and if so, whether it can be the same part. */
static bool compare_as_part(const Module *module, TypeTag outer, TypeTag inner, MetadataId common, bool *may_overlap)
{
    *may_overlap = true;
    if (outer.base == outer.access && outer.access == common)
        return true;
    MetadataId type = outer.base;
    for (uint32_t steps = 0; type; type = member_holding(module, type, &outer.offset)) {
        if (steps++ == MAX_TYPE_DEPTH)
            return true;
        if (type == inner.base) {
            *may_overlap = outer.offset == inner.offset || type == outer.access || inner.base == inner.access;
            return true;
        }
    }
    return false;
}

static bool are_types_disjoint(const Module *module, MetadataId node_a, MetadataId node_b)
{
    TypeTag a, b;
    if (node_a == node_b || !read_tag(module, node_a, &a) || !read_tag(module, node_b, &b))
        return false;
    MetadataId common = common_ancestor(module, a.access, b.access);
    bool may_overlap;
    if (!common)
        return false;
    if (compare_as_part(module, a, b, common, &may_overlap) || compare_as_part(module, b, a, common, &may_overlap))
        return !may_overlap;
    return true;
}

/* ---- Scopes. A scope's second operand is its domain. ---- */

/* A scope that is declared in a loop is a new one in each turn, and says nothing of the accesses of another. */
static bool may_renew_scopes(const AliasAnalysis *analysis)
{
    return analysis->crosses_iterations || analysis->crosses_scopes;
}

enum { IN_SEVERAL_BLOCKS = UINT32_MAX };

/* It goes by domain, because a scope may outlive its own declaration: copies of a block declare new scopes of the same
 * domain, while the code after them keeps the old one. */
static void list_loop_domains(AliasAnalysis *analysis, Map *declarations)
{
    const Function *function = analysis->function;
    const Module *module = function->module;
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            if (intrinsic_of(function, inst) != INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL ||
                !may_be_in_cycle(analysis, inst))
                continue;
            IdSpan declared = tuple_items(module, constant_at(module, operand(function, inst, 0))->detail);
            for_each (each, &declared) {
                if (!metadata_operand(module, *each, 1))
                    continue;
                Value *known = map_slot(analysis->arena, declarations, metadata_operand(module, *each, 1));
                bool is_alone = !*known || (*known != IN_SEVERAL_BLOCKS && block_of(function, *known) == block);
                *known = is_alone ? inst : IN_SEVERAL_BLOCKS;
            }
        }
}

static bool is_declared_in_loop(AliasAnalysis *analysis, MetadataId domain)
{
    AliasTables *tables = alias_tables(analysis);
    if (!tables->has_loop_domains)
        list_loop_domains(analysis, &tables->loop_domains);
    tables->has_loop_domains = true;
    Value declaration = map_get(&tables->loop_domains, domain);
    if (!declaration || declaration == IN_SEVERAL_BLOCKS || !analysis->forest)
        return declaration;
    /* A block that is newer than the forest seems to be in no loop. */
    LoopId owner = loop_of(analysis->forest, block_of(analysis->function, declaration));
    return owner == NO_LOOP || loop_contains_loop(analysis->forest, analysis->loop, owner);
}

/* Whether, in some domain, each scope of one access is among those that the other excludes. */
static bool are_scopes_excluded(AliasAnalysis *analysis, AttachmentsId scoped, AttachmentsId excluding)
{
    const Module *module = analysis->function->module;
    IdSpan scopes = tuple_items(module, find_attachment(module, scoped, ATTACH_ALIAS_SCOPE));
    IdSpan excluded = tuple_items(module, find_attachment(module, excluding, ATTACH_NOALIAS));
    if ((uint64_t)scopes.count * (scopes.count + excluded.count) > MAX_SCOPE_PAIRS)
        return false;
    for_each (candidate, &scopes) {
        if (!span_contains(excluded, *candidate))
            continue;
        MetadataId domain = metadata_operand(module, *candidate, 1);
        bool are_all_excluded = domain != NO_METADATA;
        for_each (scope, &scopes)
            if (are_all_excluded && metadata_operand(module, *scope, 1) == domain)
                are_all_excluded = span_contains(excluded, *scope);
        if (are_all_excluded && !(may_renew_scopes(analysis) && is_declared_in_loop(analysis, domain)))
            return true;
    }
    return false;
}

static bool compare_tags(AliasAnalysis *analysis, AttachmentsId a, AttachmentsId b)
{
    const Module *module = analysis->function->module;
    return are_types_disjoint(module, find_attachment(module, a, ATTACH_TBAA),
                              find_attachment(module, b, ATTACH_TBAA)) ||
           are_scopes_excluded(analysis, a, b) || are_scopes_excluded(analysis, b, a);
}

static bool recall_tags(AliasAnalysis *analysis, AttachmentsId a, AttachmentsId b)
{
    const Module *module = analysis->function->module;
    bool depends_on_loops = may_renew_scopes(analysis) &&
                            (find_attachment(module, a, ATTACH_NOALIAS) || find_attachment(module, b, ATTACH_NOALIAS));
    if (!analysis->analyses || depends_on_loops)
        return compare_tags(analysis, a, b);
    uint64_t key = (a < b ? key_pair(a, b) : key_pair(b, a)) << 1;
    uint64_t *answer = &analysis->analyses->tag_answers[hash_mix(0, key) % COUNT_OF(analysis->analyses->tag_answers)];
    if ((*answer & ~UINT64_C(1)) != key)
        *answer = key | compare_tags(analysis, a, b);
    return *answer & 1;
}

bool are_tags_disjoint(AliasAnalysis *analysis, AttachmentsId a, AttachmentsId b)
{
    const Function *function = analysis->function;
    return a && b && recall_tags(analysis, a, b) &&
           !has_function_attribute(function->module, function->global, ATTR_SANITIZE_TYPE);
}

static MetadataId tagged_type(const Function *function, Value access)
{
    TypeTag tag;
    return read_tag(function->module, attachment_of(function, access, ATTACH_TBAA), &tag) ? tag.access : NO_METADATA;
}

bool changes_type(AliasAnalysis *analysis, Value earlier, Value store)
{
    const Function *function = analysis->function;
    /* A load of mere bytes is disjoint from nothing, and yet leaves the memory with the type that it had. */
    MetadataId stored = opcode_of(function, earlier) == OP_LOAD ? tagged_type(function, store) : NO_METADATA;
    return (stored && stored != tagged_type(function, earlier)) ||
           are_tags_disjoint(analysis, attachments_of(function, earlier), attachments_of(function, store));
}
