/* The HTML pages. Each is one file: the sources in tools/hone/pages, which the build links in, around JSON data. */
#pragma once
#include <jansson.h>

typedef enum { XREF_PAGE, VIEW_PAGE } Page;

/* "-" is standard output. */
void write_page(const char *path, Page page, const json_t *data);

/* A script that passes `data` to a function of the page. A page that is opened as a file can load nothing else. */
void write_page_script(const char *path, const char *function, const json_t *data);
