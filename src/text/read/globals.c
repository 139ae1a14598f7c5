/* Reads comdats, variables, aliases, ifuncs and the headers of functions. */
#include "text/read/parser.h"

/* The parts of a global that may refer to what is defined later. */
typedef struct PendingGlobal {
    Global *global;
    WrittenAttributes attributes;
    Attachment *attachments; /* Their nodes are MetadataRefs. */
    uint32_t attachment_count;
} PendingGlobal;

/* What comes before the kind or the type of any global. */
typedef struct {
    size_t offset;
    uint32_t linkage; /* LINKAGE_COUNT if none is written. */
    bool is_dso_local;
    Visibility visibility;
    DllStorage dll_storage;
} Prefix;

static Prefix read_prefix(Parser *parser)
{
    Prefix prefix = {.offset = parser->token.offset};
    prefix.linkage = accept_keyword(parser, linkage_keywords, LINKAGE_COUNT);
    prefix.is_dso_local = accept_word(parser, "dso_local");
    if (!prefix.is_dso_local)
        accept_word(parser, "dso_preemptable");
    prefix.visibility = accept_keyword(parser, visibility_keywords, VISIBILITY_DEFAULT);
    prefix.dll_storage = accept_keyword(parser, dll_storage_keywords, DLL_NONE);
    if (prefix.is_dso_local && prefix.dll_storage == DLL_IMPORT)
        fail_at(prefix.offset, "a dllimport symbol cannot be dso_local");
    return prefix;
}

static void apply_prefix(Global *global, Prefix prefix)
{
    global->linkage = prefix.linkage == LINKAGE_COUNT ? LINKAGE_EXTERNAL : prefix.linkage;
    if (has_local_linkage(global) && prefix.visibility != VISIBILITY_DEFAULT)
        fail_at(prefix.offset, "a symbol with local linkage must have default visibility");
    if (has_local_linkage(global) && prefix.dll_storage != DLL_NONE)
        fail_at(prefix.offset, "a symbol with local linkage cannot have a DLL storage class");
    global->visibility = prefix.visibility;
    global->dll_storage = prefix.dll_storage;
    global->is_dso_local = prefix.is_dso_local || is_implicitly_dso_local(global);
}

static void defer(Parser *parser, Global *global, WrittenAttributes attributes)
{
    Reader *reader = parser->reader;
    uint32_t count = parser->attachments.count;
    Attachment *attachments = arena_copy(reader->arena, parser->attachments.items, count * sizeof *attachments);
    vec_push(reader->arena, &reader->pending_globals, (PendingGlobal){global, attributes, attachments, count});
    parser->attachments.count = 0;
}

static WrittenAttributes read_kept_attributes(Parser *parser)
{
    WrittenAttributes written = read_function_attributes(parser);
    written.groups = span_copy(parser->reader->arena, written.groups);
    return written;
}

static void push_attachments(Parser *parser)
{
    while (is_at(parser, TOKEN_METADATA))
        vec_push(parser->arena, &parser->attachments, read_attachment(parser));
}

/* ---- Comdats ---- */

void read_comdat_definition(Parser *parser)
{
    Reader *reader = parser->reader;
    Symbol symbol = read_symbol(parser);
    if (!symbol.name)
        fail_at(symbol.offset, "a comdat needs a name");
    expect(parser, '=');
    expect_word(parser, "comdat");
    if ((*map_slot(reader->arena, &reader->defined_comdats, symbol.name))++)
        fail_at(symbol.offset, "redefinition of comdat '$%s'", symbol_spelling(parser, symbol));
    get_comdat(parser->module, symbol.name)->selection =
        read_keyword(parser, comdat_keywords, "a comdat's selection kind");
}

static bool accept_comdat(Parser *parser, Global *global)
{
    Reader *reader = parser->reader;
    Symbol symbol = {.name = global->name, .offset = parser->token.offset};
    if (!accept_word(parser, "comdat"))
        return false;
    if (accept_token(parser, '(')) {
        if (!is_at(parser, TOKEN_COMDAT))
            fail_expected(parser, "the name of a comdat");
        symbol = read_symbol(parser);
        expect(parser, ')');
    }
    if (!symbol.name)
        fail_at(symbol.offset, "a comdat needs a name");
    if (!find_comdat(parser->module, symbol.name))
        vec_push(reader->arena, &reader->forward_comdats, symbol);
    global->comdat = get_comdat(parser->module, symbol.name);
    return true;
}

/* ---- Variables, aliases and ifuncs ---- */

static ThreadLocalMode accept_thread_local(Parser *parser)
{
    if (!accept_word(parser, "thread_local"))
        return NOT_THREAD_LOCAL;
    if (!accept_token(parser, '('))
        return TLS_GENERAL_DYNAMIC;
    ThreadLocalMode mode = read_keyword(parser, thread_local_keywords, "localdynamic, initialexec or localexec");
    expect(parser, ')');
    return mode;
}

static uint8_t read_code_model(Parser *parser)
{
    size_t offset = parser->token.offset;
    const Keyword *model = find_keyword(code_model_keywords, read_text_string(parser));
    if (!model)
        fail_at(offset, "unknown code model");
    return (uint8_t)model->value;
}

static void read_variable_property(Parser *parser, Global *variable)
{
    if (accept_word(parser, "align"))
        variable->alignment = read_alignment(parser);
    else if (accept_word(parser, "section"))
        variable->section = read_string(parser);
    else if (accept_word(parser, "partition"))
        variable->partition = read_string(parser);
    else if (accept_word(parser, "code_model"))
        variable->code_model = read_code_model(parser);
    else if (is_at(parser, TOKEN_METADATA))
        vec_push(parser->arena, &parser->attachments, read_attachment(parser));
    else if (!accept_comdat(parser, variable))
        variable->sanitizer_flags |= read_keyword(parser, sanitizer_keywords, "a property of a global variable");
}

static Global *read_variable(Parser *parser, Symbol symbol, Prefix prefix)
{
    uint32_t address_space = accept_address_space(parser, 0);
    bool is_externally_initialized = accept_word(parser, "externally_initialized");
    bool is_constant = accept_word(parser, "constant");
    if (!is_constant && !accept_word(parser, "global"))
        fail_expected(parser, "'global' or 'constant'");
    size_t offset = parser->token.offset;
    TypeId type = read_type(parser);
    if (type <= X86_AMX_TYPE || type_kind(parser->module, type) == TYPE_FUNCTION)
        fail_at(offset, "a global variable cannot have type '%s'", type_spelling(parser, type));

    Global *variable = define_global(parser, symbol, GLOBAL_VARIABLE, type, address_space);
    variable->is_constant = is_constant;
    variable->is_externally_initialized = is_externally_initialized;
    if (prefix.linkage != LINKAGE_EXTERNAL && prefix.linkage != LINKAGE_EXTERN_WEAK)
        read_initializer(parser, variable);
    while (accept_token(parser, ','))
        read_variable_property(parser, variable);
    WrittenAttributes attributes = read_kept_attributes(parser);
    if (attributes.set || attributes.groups.count || parser->attachments.count)
        defer(parser, variable, attributes);
    return variable;
}

/* A cast or an address needs no type before it, which is then found in its parentheses. */
static Value read_alias_target(Parser *parser)
{
    return parser->token.word->opcode ? read_constant_expression(parser) : read_typed_constant(parser);
}

static Global *read_alias(Parser *parser, Symbol symbol, GlobalKind kind)
{
    Module *module = parser->module;
    TypeId type = read_type(parser);
    expect_comma_after_type(parser);
    size_t offset = parser->token.offset;
    Value target = read_alias_target(parser);
    const Type *pointer = type_at(module, constant_at(module, target)->type);
    if (pointer->kind != TYPE_POINTER)
        fail_at(offset, "the target of an alias or ifunc must be a pointer");
    Global *alias = define_global(parser, symbol, kind, type, pointer->address_space);
    alias->initializer = target;
    while (accept_token(parser, ',')) {
        if (kind == GLOBAL_IFUNC && is_at(parser, TOKEN_METADATA)) {
            vec_push(parser->arena, &parser->attachments, read_attachment(parser));
        } else {
            expect_word(parser, "partition");
            alias->partition = read_string(parser);
        }
    }
    if (parser->attachments.count)
        defer(parser, alias, (WrittenAttributes){0});
    return alias;
}

void read_global_definition(Parser *parser)
{
    Symbol symbol = read_symbol(parser);
    expect(parser, '=');
    Prefix prefix = read_prefix(parser);
    ThreadLocalMode mode = accept_thread_local(parser);
    UnnamedAddress unnamed = accept_keyword(parser, unnamed_address_keywords, ADDRESS_SIGNIFICANT);
    Global *global = accept_word(parser, "alias")   ? read_alias(parser, symbol, GLOBAL_ALIAS)
                     : accept_word(parser, "ifunc") ? read_alias(parser, symbol, GLOBAL_IFUNC)
                                                    : read_variable(parser, symbol, prefix);
    apply_prefix(global, prefix);
    global->thread_local_mode = mode;
    global->unnamed_address = unnamed;
}

/* ---- Functions ---- */

typedef struct {
    IdVec types, attributes;
    Vec(Symbol) names;
    bool is_vararg;
} Parameters;

static Parameters read_parameters(Parser *parser)
{
    Parameters parameters = {0};
    uint32_t next_number = 0;
    Map taken = {0};
    expect(parser, '(');
    for_each_listed (parser, ')') {
        if (parameters.is_vararg)
            fail_at(parser->token.offset, "nothing can follow '...'");
        if ((parameters.is_vararg = accept_token(parser, TOKEN_ELLIPSIS)))
            continue;
        Symbol name = {.number = NO_NUMBER, .offset = parser->token.offset};
        vec_push(parser->scratch, &parameters.types, read_parameter_type(parser));
        vec_push(parser->scratch, &parameters.attributes, read_attribute_set(parser, ON_PARAMETER));
        if (is_at_symbol(parser, TOKEN_LOCAL))
            name = read_symbol(parser);
        take_number(&name, &next_number);
        if (name.name && (*map_slot(parser->scratch, &taken, name.name))++)
            fail_at(name.offset, "redefinition of '%%%s'", symbol_spelling(parser, name));
        vec_push(parser->scratch, &parameters.names, name);
    }
    return parameters;
}

static void read_function_properties(Parser *parser, Global *function)
{
    if (accept_word(parser, "section"))
        function->section = read_string(parser);
    if (accept_word(parser, "partition"))
        function->partition = read_string(parser);
    accept_comdat(parser, function);
    if (accept_word(parser, "align"))
        function->alignment = read_alignment(parser);
    if (accept_word(parser, "gc"))
        function->garbage_collector = read_string(parser);
    if (accept_word(parser, "prefix"))
        function->prefix = read_typed_constant(parser);
    if (accept_word(parser, "prologue"))
        function->prologue = read_typed_constant(parser);
    if (accept_word(parser, "personality"))
        function->personality = read_typed_constant(parser);
}

static void skip_body(Parser *parser, Global *function, const Parameters *parameters)
{
    Reader *reader = parser->reader;
    if (!is_at(parser, '{'))
        fail_expected(parser, "'{' to begin the function's body");
    BodyText body = {.function = function, .offset = parser->token.offset};
    body.arguments = arena_copy(reader->arena, parameters->names.items, parameters->names.count * sizeof(Symbol));
    body.length = skip_brackets(&parser->lexer);
    vec_push(reader->arena, &reader->bodies, body);
    map_put(reader->arena, &reader->body_indices, function->value, reader->bodies.count);
}

void read_function(Parser *parser)
{
    Module *module = parser->module;
    bool is_definition = is_at_word(parser, "define");
    advance(parser);
    if (!is_definition)
        push_attachments(parser);
    Prefix prefix = read_prefix(parser);
    if (is_definition && prefix.linkage == LINKAGE_EXTERN_WEAK)
        fail_at(prefix.offset, "only a declaration can be extern_weak");
    uint32_t convention = accept_calling_convention(parser);
    AttributeSetId result_attributes = read_attribute_set(parser, ON_RESULT);
    size_t offset = parser->token.offset;
    TypeId result = read_type_or_void(parser);
    if (!is_at_symbol(parser, TOKEN_GLOBAL))
        fail_expected(parser, "the function's name");
    Symbol symbol = read_symbol(parser);
    Parameters parameters = read_parameters(parser);
    TypeId type = checked_function_type(parser, offset, result, SPAN_OF(&parameters.types), parameters.is_vararg);
    UnnamedAddress unnamed = accept_keyword(parser, unnamed_address_keywords, ADDRESS_SIGNIFICANT);
    uint32_t address_space = accept_address_space(parser, module->layout.program_address_space);

    Global *function = define_global(parser, symbol, GLOBAL_FUNCTION, type, address_space);
    apply_prefix(function, prefix);
    function->unnamed_address = unnamed;
    function->calling_convention = (uint16_t)convention;
    function->attributes = intern_attribute_list(module, 0, result_attributes, SPAN_OF(&parameters.attributes));
    WrittenAttributes attributes = read_kept_attributes(parser);
    read_function_properties(parser, function);
    if (is_definition) {
        push_attachments(parser);
        skip_body(parser, function, &parameters);
    }
    defer(parser, function, attributes);
}

/* ---- Once the top level has been read ---- */

static void finish_global(Parser *parser, const PendingGlobal *pending)
{
    Module *module = parser->module;
    Global *global = pending->global;
    AttributeSetId set = resolve_function_attributes(parser, pending->attributes);
    if (global->kind == GLOBAL_FUNCTION && set_has(module, set, ATTR_ALIGN)) {
        global->alignment = alignment_from_bytes(attribute_value(module, set, ATTR_ALIGN, 0));
        set = set_without(module, set, ATTR_ALIGN);
    }
    global->attributes = list_with_set(module, global->attributes, FUNCTION_PLACE, set);
    for (uint32_t i = 0; i < pending->attachment_count; i++)
        pending->attachments[i].node = resolved_node(parser->reader, pending->attachments[i].node);
    global->attachments = intern_attachments(module, pending->attachments, pending->attachment_count);
}

void finish_globals(Parser *parser)
{
    Reader *reader = parser->reader;
    for_each (symbol, &reader->forward_comdats)
        if (!map_get(&reader->defined_comdats, symbol->name))
            fail_at(symbol->offset, "use of undefined comdat '$%s'", symbol_spelling(parser, *symbol));
    for_each (pending, &reader->pending_globals)
        finish_global(parser, pending);
}
