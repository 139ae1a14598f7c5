#include "page.h"
#include "command.h"
#include "escape.h"
#include <stdlib.h>

#define DECLARE_SOURCE(name) \
    extern const char name##_start[] __asm__("_binary_" #name "_start"), name##_end[] __asm__("_binary_" #name "_end")
#define PUT_SOURCE(out, name) fwrite(name##_start, 1, (size_t)(name##_end - name##_start), out)

DECLARE_SOURCE(style_css);
DECLARE_SOURCE(listing_js);
DECLARE_SOURCE(xref_html);
DECLARE_SOURCE(xref_js);
DECLARE_SOURCE(view_html);
DECLARE_SOURCE(diff_js);
DECLARE_SOURCE(graph_js);
DECLARE_SOURCE(view_js);

static void finish_file(const char *path, Draft *draft)
{
    finish_draft(draft);
    write_file(path, draft->bytes, draft->size);
    free(draft->bytes);
}

void write_page(const char *path, Page page, const json_t *data)
{
    Draft draft;
    FILE *out = start_draft(&draft);
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>hone</title>\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n<link rel=\"icon\" href=\"data:,\">\n<style>\n",
          out);
    PUT_SOURCE(out, style_css);
    fputs("</style>\n", out);
    page == VIEW_PAGE ? PUT_SOURCE(out, view_html) : PUT_SOURCE(out, xref_html);
    fputs("<script id=\"data\" type=\"application/json\">", out);
    put_script_json(out, data);
    fputs("</script>\n<script>\n'use strict';\n", out);
    PUT_SOURCE(out, listing_js);
    if (page == VIEW_PAGE) {
        PUT_SOURCE(out, diff_js);
        PUT_SOURCE(out, graph_js);
        PUT_SOURCE(out, view_js);
    } else {
        PUT_SOURCE(out, xref_js);
    }
    fputs("</script>\n</html>\n", out);
    finish_file(path, &draft);
}

void write_page_script(const char *path, const char *function, const json_t *data)
{
    Draft draft;
    FILE *out = start_draft(&draft);
    fprintf(out, "%s(", function);
    put_script_json(out, data);
    fputs(");\n", out);
    finish_file(path, &draft);
}
