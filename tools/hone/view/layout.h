/* Lays out a snapshot's graphs with Graphviz. */
#pragma once
#include "hone.h"
#include <jansson.h>

/* Graphs wait here, so that dot runs once for all of them and once only for each shape. */
typedef struct Layouts Layouts;
Layouts *layouts_new(void);

/* Returns {"cfg": PARTS, "dom": PARTS, "post": PARTS}. dot's time grows steeply, so a large graph comes in several
 * parts. Each is {"layout": an index, "blocks": the block of each node, "own": how many of those are not mere stubs of
 * blocks in other parts}. */
json_t *request_layouts(Layouts *layouts, const hone_snapshot *snapshot);

/* Returns an array by index, and frees `layouts`. Each is {"size": [width, height], "nodes": [[x, y, width]...],
 * "edges": [[from, to, x, y, x, y...]...]}, with Bézier curves, in pixels. */
json_t *run_layouts(Layouts *layouts);
