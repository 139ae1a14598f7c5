/* hone xref --html: a page with the results, and a script for each matching file, which the page loads on demand. */
#include "../page.h"
#include "xref.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void make_folder(const char *path)
{
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && is_folder(path)))
        die("cannot make the folder '%s': %s", path, strerror(errno));
}

void write_site(const Options *options, const Results *results)
{
    make_folder(options->site);
    make_folder(keep_until_exit(formatted("%s/sources", options->site)));
    json_t *data = results_as_json(options, results);
    for (size_t i = 0; i < results->count; i++) {
        json_t *source = results->items[i].source;
        json_object_set_new(source, "index", json_integer((json_int_t)i));
        json_object_set_new(json_array_get(json_object_get(data, "files"), i), "isIr",
                            json_boolean(results->items[i].is_ir));
        write_page_script(keep_until_exit(formatted("%s/sources/%zu.js", options->site, i)), "receiveSource", source);
        json_decref(source);
    }
    write_page(keep_until_exit(formatted("%s/index.html", options->site)), XREF_PAGE, data);
    json_decref(data);
}
