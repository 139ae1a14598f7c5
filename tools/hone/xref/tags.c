/* Asks Universal Ctags for the definitions in files that are not IR. */
#include "xref.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES_A_RUN = 200 };

static const char *lasting_kind(const char *kind)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *kinds;
    pthread_mutex_lock(&lock);
    kinds = kinds ? kinds : json_object();
    json_object_set_new(kinds, kind, json_null());
    const char *lasting = json_object_iter_key(json_object_iter_at(kinds, kind));
    pthread_mutex_unlock(&lock);
    return lasting;
}

void find_tags(char *const *paths, size_t count, void (*found)(void *state, const Tag *tag), void *state)
{
    /* A searched tree's own .ctags.d must not steer the program. */
    const char *arguments[MOST_FILES_A_RUN + 16] = {"ctags",
                                                    "--quiet",
                                                    "--options=NONE",
                                                    "--output-format=json",
                                                    "--fields=NFnK",
                                                    "--kinds-C=+lpz",
                                                    "--kinds-C++=+lpz",
                                                    "--sort=no",
                                                    "-f",
                                                    "-"};
    const char **files = arguments;
    while (*files)
        files++;
    for (size_t i = 0; i < count; i++)
        files[i] = formatted("%s%s", paths[i][0] == '/' ? "" : "./", paths[i]);
    char *output = output_of_program(arguments, "universal-ctags", "", 0), *rest = output;
    Tag tag = {0};
    for (char *line; (line = strsep(&rest, "\n"));) {
        json_t *entry = json_loads(line, 0, NULL);
        const char *path;
        json_int_t number;
        if (json_unpack(entry, "{ss ss sI ss}", "name", &tag.name, "path", &path, "line", &number, "kind", &tag.kind) ==
            0) {
            while (tag.file + 1 < count && strcmp(path, files[tag.file]) != 0)
                tag.file++;
            tag.line = (size_t)number;
            tag.kind = lasting_kind(tag.kind);
            if (tag.name[0])
                found(state, &tag);
        }
        json_decref(entry);
    }
    free(output);
    for (size_t i = 0; i < count; i++)
        free((char *)files[i]);
}

static int compare_line_number(const void *number, const void *line)
{
    size_t a = *(const size_t *)number, b = ((const Line *)line)->number;
    return (a > b) - (a < b);
}

static void label_hit(void *results, const Tag *tag)
{
    const Result *result = ((const Result **)results)[tag->file];
    const Line *line = bsearch(&tag->line, result->lines, result->line_count, sizeof(Line), compare_line_number);
    for (size_t i = 0; line && i < line->hit_count; i++) {
        Hit *hit = &line->hits[i];
        if (hit->size == strlen(tag->name) && memcmp(line->text + hit->offset, tag->name, hit->size) == 0) {
            hit->kind = hit->kind ? hit->kind : tag->kind;
            return;
        }
    }
}

void label_with_tags(const Results *results)
{
    const Result *batch[MOST_FILES_A_RUN];
    char *paths[MOST_FILES_A_RUN];
    for (size_t i = 0, count = 0; i < results->count; i++) {
        if (!results->items[i].is_ir && results->items[i].line_count > 0) {
            batch[count] = &results->items[i];
            paths[count++] = results->items[i].path;
        }
        if (count == MOST_FILES_A_RUN || (count > 0 && i + 1 == results->count)) {
            find_tags(paths, count, label_hit, batch);
            count = 0;
        }
    }
}
