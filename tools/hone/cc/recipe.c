/* Reads a recipe from the options that clang's driver hands to `clang -cc1`, and follows it. */
#include "recipe.h"
#include "options.h"
#include "processes.h"

void set_level(Recipe *recipe, const char *level)
{
    level = !level ? "0" : matches(level, "0 1 2 s z") ? level : !*level || *level == 'g' ? "1" : "3";
    recipe->pipeline = FORMAT_WORD("default<O%s>", level);
    recipe->compiling.level = matches(level, "s z") ? 2 : (unsigned)(*level - '0');
}

bool generates_code(const Words *job)
{
    if (job->count < 2 || !matches(job->items[1], "-cc1"))
        return false;
    return last_match(job, "-emit-obj -S") ||
           (last_match(job, "-emit-llvm -emit-llvm-bc") && !last_match(job, "-disable-llvm-passes"));
}

static const char *separate_value(const Words *job, const char *option, const char *if_absent)
{
    const char **value = option_value(job, option);
    return value ? *value : if_absent;
}

static Product product_of(const Words *job, bool is_for_lto)
{
    if (last_match(job, "-emit-llvm") || (is_for_lto && last_match(job, "-S")))
        return PRODUCT_TEXT;
    return is_for_lto ? PRODUCT_FOR_LTO : last_match(job, "-emit-obj -S") ? PRODUCT_CODE : PRODUCT_BITCODE;
}

Recipe recipe_for_job(const Words *job, bool is_for_lto)
{
    Recipe recipe = {
        .product = product_of(job, is_for_lto),
        .optimizing.dropped_passes = FORMAT_WORD("%s %s", last_match(job, "-vectorize-loops") ? "" : "loop-vectorize",
                                                 last_match(job, "-vectorize-slp") ? "" : "slp-vectorizer"),
        .optimizing.remarks = joined_value(job, "-Rpass="),
        .optimizing.missed_remarks = joined_value(job, "-Rpass-missed="),
        .optimizing.time_passes = last_match(job, "-ftime-report*"),
        .compiling.time_steps = last_match(job, "-ftime-report*"),
        .compiling.cpu = separate_value(job, "-target-cpu", NULL),
        .compiling.position_independent = matches(separate_value(job, "-mrelocation-model", "pic"), "pic"),
        .compiling.assembly = last_match(job, "-S"),
        .compiling.function_sections = last_match(job, "-ffunction-sections"),
        .compiling.data_sections = last_match(job, "-fdata-sections"),
    };
    check_options(job, recipe.compiling.assembly && recipe.product == PRODUCT_CODE);
    set_level(&recipe, joined_value(job, "-O"));
    if (!recipe.compiling.assembly && last_match(job, "-debug-info-kind=*"))
        recipe.compression = last_match(job, "--compress-debug-sections*");
    return recipe;
}

static void write_compressed(const Recipe *recipe, hone_context *context, hone_module *module, const char *output)
{
    const char *plain = temporary_file("plain.o");
    write_code(context, module, plain, &recipe->compiling);
    Words objcopy = {0};
    ADD_WORDS(&objcopy, "objcopy", recipe->compression, plain);
    if (run_program(&objcopy) != 0)
        die("objcopy cannot compress the debug sections");
    Input object = read_input(plain);
    write_file(output, object.bytes, object.size);
}

void follow_recipe(const Recipe *recipe, hone_context *context, hone_module *module, const char *output)
{
    if (recipe->product == PRODUCT_CODE)
        require_success(context, hone_set_target(module, NULL));
    require_success(context, hone_optimize(module, recipe->pipeline, &recipe->optimizing));
    if (recipe->product != PRODUCT_CODE)
        write_module(context, module, output, recipe->product == PRODUCT_TEXT ? HONE_TEXT : HONE_BITCODE);
    else if (recipe->compression)
        write_compressed(recipe, context, module, output);
    else
        write_code(context, module, output, &recipe->compiling);
}
