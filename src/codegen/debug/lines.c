/* .debug_line: for each unit, its files and then one sequence of rows for each function. */
#include "codegen/debug/writer.h"

enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };

/* The unit's own file is first: number 0 in DWARF 5, and 1 before. */
uint32_t file_number(DebugWriter *writer, Unit *unit, MetadataId file)
{
    uint32_t first = writer->version < 5;
    if (!file)
        return first;
    uint64_t path = key_pair(metadata_operand(writer->module, file, DI_FILE_NAME) + 1,
                             metadata_operand(writer->module, file, DI_FILE_DIRECTORY));
    uint32_t *number = map_slot(writer->arena, &unit->file_numbers, path);
    if (!*number) {
        vec_push(writer->arena, &unit->files, file);
        *number = unit->files.count;
    }
    return *number - 1 + first;
}

static void put_c_string(Buffer *out, Text text)
{
    put_text(out, (Text){text.bytes, strnlen(text.bytes ? text.bytes : "", text.length)});
    put_char(out, '\0');
}

/* An empty name would end a list. */
static bool is_spelled(Text name)
{
    return name.length && name.bytes[0];
}

/* For each file, the number of its directory. The unit's own is 0, and `others` gains the rest. A name is not simply
 * joined to its directory, because some readers, such as Zig's, put the unit's before any name, even an absolute one.
 */
static uint32_t *number_directories(const DebugWriter *writer, const Unit *unit, IdVec *others)
{
    const Module *module = writer->module;
    uint32_t *numbers = arena_zeroed(writer->arena, unit->files.count, sizeof *numbers);
    MetadataId own = metadata_operand(module, unit->files.items[0], DI_FILE_DIRECTORY);
    Map known = {0};
    for (uint32_t i = 0; i < unit->files.count; i++) {
        MetadataId directory = metadata_operand(module, unit->files.items[i], DI_FILE_DIRECTORY);
        if (directory == own || !is_spelled(metadata_text(module, directory)))
            continue;
        uint32_t *number = map_slot(writer->arena, &known, directory);
        if (!*number) {
            vec_push(writer->arena, others, directory);
            *number = others->count;
        }
        numbers[i] = *number;
    }
    return numbers;
}

static void put_files(const DebugWriter *writer, const Unit *unit, Buffer *out)
{
    static const char directory_format[] = {1, DW_LNCT_path, DW_FORM_string};
    static const char file_format[] = {2, DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata};
    const Module *module = writer->module;
    IdVec directories = {0};
    const uint32_t *directory_numbers = number_directories(writer, unit, &directories);
    if (writer->version >= 5) {
        put_text(out, (Text){directory_format, sizeof directory_format});
        put_uleb(out, directories.count + 1);
        put_c_string(out, metadata_text(module, metadata_operand(module, unit->files.items[0], DI_FILE_DIRECTORY)));
    }
    for_each (directory, &directories)
        put_c_string(out, metadata_text(module, *directory));
    if (writer->version >= 5) {
        put_text(out, (Text){file_format, sizeof file_format});
        put_uleb(out, unit->files.count);
    } else {
        put_char(out, '\0');
    }
    for (uint32_t i = 0; i < unit->files.count; i++) {
        Text name = metadata_text(module, metadata_operand(module, unit->files.items[i], DI_FILE_NAME));
        put_c_string(out, is_spelled(name) ? name : TEXT("<unknown>"));
        put_uleb(out, directory_numbers[i]);
        if (writer->version < 5)
            put_zeros(out, 2); /* No time, and no size. */
    }
    if (writer->version < 5)
        put_char(out, '\0');
}

typedef struct {
    DebugWriter *writer;
    const CompiledFunction *compiled;
    Buffer *out;
    uint32_t position, file, line, column;
    bool is_statement, has_row;
} Machine;

static void set_address(Machine *machine, uint32_t position)
{
    put_number(machine->out, DW_LNE_set_address << 16 | 9 << 8, 3);
    put_code_address(machine->writer, machine->writer->lines.contents, machine->compiled, position);
}

/* Returns the bytes that are left for the row's own opcode to advance by. */
static uint32_t advance(Machine *machine, uint32_t position, uint32_t most_left)
{
    uint32_t bytes = 0;
    if (!uses_labels(machine->writer))
        bytes = code_offset(machine->compiled, position) - code_offset(machine->compiled, machine->position);
    else if (position != machine->position)
        set_address(machine, position);
    machine->position = position;
    if (bytes <= most_left)
        return bytes;
    put_char(machine->out, DW_LNS_advance_pc);
    put_uleb(machine->out, bytes);
    return 0;
}

static void set_register(Machine *machine, uint8_t opcode, uint32_t *held, uint32_t value)
{
    if (*held == value)
        return;
    put_char(machine->out, (char)opcode);
    put_uleb(machine->out, *held = value);
}

static void put_row(Machine *machine, const LineRow *row, uint32_t file)
{
    Buffer *out = machine->out;
    bool is_statement =
        row->line && (!machine->has_row || row->ends_prologue || row->line != machine->line || file != machine->file);
    if (is_statement != machine->is_statement)
        put_char(out, DW_LNS_negate_stmt);
    if (row->ends_prologue)
        put_char(out, DW_LNS_set_prologue_end);
    set_register(machine, DW_LNS_set_file, &machine->file, file);
    set_register(machine, DW_LNS_set_column, &machine->column, row->column);
    int64_t lines = (int64_t)row->line - machine->line;
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        put_char(out, DW_LNS_advance_line);
        put_sleb(out, lines);
        lines = 0;
    }
    uint32_t bytes = advance(machine, row->position, (UINT8_MAX - OPCODE_BASE) / LINE_RANGE - 1);
    put_char(out, (char)(OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * (int64_t)bytes));
    machine->line = row->line;
    machine->is_statement = is_statement;
    machine->has_row = true;
}

static void put_sequence(DebugWriter *writer, Unit *unit, const CompiledFunction *compiled)
{
    const FunctionDebugInfo *info = compiled->debug_info;
    uint32_t end = info->scopes.items[0].ranges.items[0].end;
    Machine machine = {writer, compiled, &writer->lines.contents->contents, .file = 1, .line = 1, .is_statement = true};
    set_address(&machine, 0);
    for (uint32_t i = 0; i < info->rows.count; i++) {
        const LineRow *row = &info->rows.items[i];
        uint32_t next = i + 1 < info->rows.count ? row[1].position : end;
        if (i == 0 || row->ends_prologue || uses_labels(writer) ||
            code_offset(compiled, next) > code_offset(compiled, row->position))
            put_row(&machine, row, file_number(writer, unit, row->file));
    }
    advance(&machine, end, 0);
    put_number(machine.out, DW_LNE_end_sequence << 16 | 1 << 8, 3);
}

void write_line_table(DebugWriter *writer, Unit *unit)
{
    static const char parameters[] = {1, 1, true, LINE_BASE, LINE_RANGE, OPCODE_BASE};
    static const char operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    for_each (compiled, &unit->functions)
        for_each (row, &(*compiled)->debug_info->rows)
            file_number(writer, unit, row->file);
    add_section_offset(writer, unit->root, DW_AT_stmt_list, &writer->lines);

    Buffer *out = &writer->lines.contents->contents;
    size_t start = out->length;
    put_number(out, 0, 4);
    put_number(out, writer->version, 2);
    if (writer->version >= 5)
        put_number(out, 8, 2);
    size_t header = out->length;
    put_number(out, 0, 4);
    put_text(out, (Text){parameters, sizeof parameters});
    put_text(out, (Text){operand_counts, sizeof operand_counts});
    put_files(writer, unit, out);
    finish_length(out, header);
    for_each (compiled, &unit->functions)
        put_sequence(writer, unit, *compiled);
    finish_length(out, start);
}
