#include "opt/pass.h"
#include "opt/simplify/simplify.h"

static const Setting *find_setting(const Pass *pass, const char *name)
{
    for (uint32_t i = pass->settings->count; i-- > 0;)
        if (strcmp(pass->settings->items[i].name, name) == 0)
            return &pass->settings->items[i];
    return NULL;
}

int64_t pass_setting(const Pass *pass, const char *name, int64_t if_absent)
{
    const Setting *setting = find_setting(pass, name);
    return setting ? setting->value : if_absent;
}

Text pass_list_setting(const Pass *pass, const char *name)
{
    const Setting *setting = find_setting(pass, name);
    return text_from(setting && setting->text ? setting->text : "");
}

uint8_t size_priority(const Pass *pass)
{
    const Global *function = pass->function->global;
    uint8_t own = has_function_attribute(pass->module, function, ATTR_MINSIZE)
                      ? 2
                      : has_function_attribute(pass->module, function, ATTR_OPTSIZE);
    return (uint8_t)max_unsigned(pass->level.size, own);
}

static Value simplify_for_builder(void *pass, Value inst)
{
    return simplify_to_existing(pass, inst);
}

Builder pass_builder(Pass *pass, Value before)
{
    Builder builder = plain_builder(pass->function, before);
    builder.simplify = simplify_for_builder;
    builder.state = pass;
    return builder;
}
