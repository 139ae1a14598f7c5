/* The standard pipelines, -O0 to -Oz. A pass is here only if it pays on real programs. */
#include "opt/pipeline.h"

typedef struct {
    const char *pass; /* As -passes spells it. NULL starts a new group of function passes. */
    uint8_t least_speed;
    unsigned condition;
} Entry;

static const Entry entries[] = {
    {"verify", 9, ALWAYS},
};

void add_standard_pipeline(Pipeline *pipeline, Arena *arena, Level level)
{
    bool starts_group = true;
    for (const Entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        starts_group |= !entry->pass;
        if (!entry->pass || level.speed < entry->least_speed)
            continue;
        parse_pipeline(pipeline, arena, text_from(entry->pass));
        Step *step = &vec_last(pipeline);
        step->level = level;
        step->condition = entry->condition;
        step->is_standard = true;
        step->starts_group = starts_group;
        starts_group = false;
    }
}
