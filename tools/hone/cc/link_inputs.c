/* Reads a command for a linker in GNU ld's style, far enough to know what goes into the link. */
#include "link.h"
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

/* Long options may have one dash or two, so all are listed here without any. */
#define NAMING_SYMBOLS "e u entry undefined require-defined defsym init fini wrap"
static const char WITH_SEPARATE_VALUE[] = NAMING_SYMBOLS
    " o m z h f F y R l L T b format library library-path script soname rpath rpath-link dynamic-linker Map "
    "version-script dynamic-list export-dynamic-symbol exclude-libs dependency-file out-implib plugin "
    "plugin-opt retain-symbols-file hash-style sysroot mllvm";

typedef struct {
    const char *name; /* NULL for an input. */
    const char *value;
    size_t word_count;
} Option;

/* How the inputs that follow are taken. */
typedef struct Mode {
    bool is_static, is_whole_archive;
    const struct Mode *pushed;
} Mode;

typedef struct {
    Link *link;
    Words folders;
    Mode mode;
    bool takes_data; /* After `-b binary`, a file is embedded whatever it holds. */
} Reader;

static Option read_option(const char *const *words)
{
    if (words[0][0] != '-')
        return (Option){NULL, words[0], 1};
    const char *name = words[0] + 1 + (words[0][1] == '-'), *equals = strchr(name, '=');
    if (matches(name, WITH_SEPARATE_VALUE) && words[1])
        return (Option){name, words[1], 2};
    if (matches(words[0], "-l* -L* -T* -u*") && !matches(name, "lto-* undefined=* unresolved-*"))
        return (Option){copy_as_string(name, 1), name + 1, 1};
    return equals ? (Option){copy_as_string(name, (size_t)(equals - name)), equals + 1, 1} : (Option){name, "", 1};
}

static bool is_readable_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

/* Either name may be NULL. */
static const char *search(const Reader *reader, const char *first, const char *second)
{
    for (size_t i = 0; i < 2 * reader->folders.count; i++) {
        const char *name = i % 2 ? second : first;
        const char *path = name ? FORMAT_WORD("%s/%s", reader->folders.items[i / 2], name) : NULL;
        if (path && is_readable_file(path))
            return path;
    }
    return NULL;
}

static const char *find_library(const Reader *reader, const char *name)
{
    if (name[0] == ':')
        return search(reader, name + 1, NULL);
    return search(reader, reader->mode.is_static ? NULL : FORMAT_WORD("lib%s.so", name), FORMAT_WORD("lib%s.a", name));
}

/* Adds each run of letters, digits and `marks`. */
static void add_tokens(Words *tokens, const char *text, size_t size, const char *marks)
{
    for (size_t start = 0, end = 0; end <= size; end++) {
        if (end < size && text[end] && (isalnum((unsigned char)text[end]) || strchr(marks, text[end])))
            continue;
        if (end > start)
            add_word(tokens, copy_as_string(text + start, end - start));
        start = end + 1;
    }
}

static LinkFile *add_file(Reader *reader, const char *path);

/* It is enough to take each word that could be a symbol for one, and each that names a library for an input. */
static void read_script(Reader *reader, const Input *script)
{
    Words tokens = {0};
    add_tokens(&reader->link->names, script->bytes, script->size, "_.$");
    add_tokens(&tokens, script->bytes, script->size, "_.$/+-:");
    for (size_t i = 0; i < tokens.count; i++) {
        const char *token = tokens.items[i], *path = NULL;
        if (matches(token, "-l*"))
            path = find_library(reader, token + 2);
        else if (matches(extension_of(token), ".o .a") || strstr(token, ".so"))
            path = is_readable_file(token) ? token : search(reader, token, NULL);
        const LinkFile *file = add_file(reader, path);
        if (file && file->had_bitcode)
            die("'%s' holds bitcode, so it must be on the command line, not in the script '%s'", path, script->name);
    }
}

static LinkFile *add_file(Reader *reader, const char *path)
{
    if (!path || !is_readable_file(path))
        return NULL;
    for (size_t i = 0; i < reader->link->files.count; i++) {
        LinkFile *known = reader->link->files.items[i];
        if (strcmp(known->path, path) == 0) {
            known->is_lazy &= !reader->mode.is_whole_archive;
            return known;
        }
    }
    Input input = read_input(path);
    FileKind kind = kind_of_file(&input);
    LinkFile *file = *APPEND(&reader->link->files) = allocate(1, sizeof *file);
    *file = (LinkFile){path, .is_archive = kind == FILE_ARCHIVE,
                       .is_lazy = kind == FILE_ARCHIVE && !reader->mode.is_whole_archive};
    if (kind == FILE_OTHER)
        read_script(reader, &input);
    else if (kind == FILE_ARCHIVE)
        file->members = read_archive(&input);
    else
        *APPEND(&file->members) = input;
    if (file->members.items)
        keep_until_exit(file->members.items);
    for (size_t i = 0; i < file->members.count; i++)
        file->had_bitcode |= kind_of_file(&file->members.items[i]) == FILE_BITCODE;
    return file;
}

/* Returns the input that it names, if any. */
static LinkFile *take_option(Reader *reader, Option option)
{
    if (!option.name)
        return reader->takes_data ? NULL : add_file(reader, option.value);
    if (matches(option.name, "l library"))
        return add_file(reader, find_library(reader, option.value));
    if (matches(option.name, "T script"))
        add_file(reader, is_readable_file(option.value) ? option.value : search(reader, option.value, NULL));
    else if (matches(option.name, "Bstatic static dn non_shared Bdynamic dy call_shared"))
        reader->mode.is_static = matches(option.name, "Bstatic static dn non_shared");
    else if (matches(option.name, "whole-archive no-whole-archive"))
        reader->mode.is_whole_archive = matches(option.name, "whole-archive");
    else if (matches(option.name, "push-state"))
        reader->mode.pushed = memcpy(allocate(1, sizeof(Mode)), &reader->mode, sizeof(Mode));
    else if (matches(option.name, "pop-state") && reader->mode.pushed)
        reader->mode = *reader->mode.pushed;
    else if (matches(option.name, "b format"))
        reader->takes_data = matches(option.value, "binary");
    else if (matches(option.name, NAMING_SYMBOLS))
        add_tokens(&reader->link->names, option.value, strlen(option.value), "_.$");
    if (matches(option.name, "wrap")) {
        add_word(&reader->link->wrapped, option.value);
        add_word(&reader->link->names, FORMAT_WORD("__wrap_%s", option.value));
    }
    return NULL;
}

Link read_link(const Words *job)
{
    Words words = expand_response_files(job);
    Link link = {.file_of_word = allocate(words.count, sizeof(LinkFile *))};
    Reader reader = {.link = &link};
    Option option;
    for (size_t i = 1; i < words.count; i += option.word_count) { /* Each folder serves for all libraries. */
        option = read_option(words.items + i);
        if (option.name && matches(option.name, "L library-path"))
            add_word(&reader.folders, option.value);
    }
    add_word(&reader.folders, "/usr/local/lib"); /* Of the linker's own folders, the one that clang does not pass. */

    add_word(&link.command, words.items[0]);
    for (size_t i = 1; i < words.count; i += option.word_count) {
        option = read_option(words.items + i);
        if (option.name && matches(option.name, "plugin-opt")) {
            add_word(&link.plugin_options, option.value);
            continue;
        }
        LinkFile *file = link.file_of_word[link.command.count] = take_option(&reader, option);
        add_words(&link.command, words.items + i, file && file->had_bitcode ? 1 : option.word_count);
    }
    if (link.files.items)
        keep_until_exit(link.files.items);
    return link;
}
