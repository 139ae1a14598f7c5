/* Lays out a snapshot's graphs with Graphviz. */
#pragma once
#include "hone.h"
#include <jansson.h>

/* Graphs wait here, so that dot runs once for all of them and once only for each shape. */
typedef struct Layouts Layouts;
Layouts *layouts_new(void);

/* Returns {"cfg": PARTS, "dom": PARTS, "post": PARTS}. dot's time grows steeply, so a large graph comes in several
 * parts. Each is {"layout": an index, "blocks": the block of each node, packed, "own": how many of those are not mere
 * stubs of blocks in other parts}. */
json_t *request_layouts(Layouts *layouts, const hone_snapshot *snapshot);

/* Returns an array by index, and is the last use of `layouts`. Each is [width, height, nodes, edges], in pixels. Nodes
 * are packed as x, y, width; edges as tail, head, a count, and that many points of a Bézier curve, each from the last.
 */
json_t *run_layouts(Layouts *layouts);
