/* What is to be done with a module: all that the flags say and the IR does not. */
#pragma once
#include "words.h"

typedef enum { PRODUCT_CODE, PRODUCT_TEXT, PRODUCT_BITCODE, PRODUCT_FOR_LTO } Product;

typedef struct {
    Product product;
    const char *pipeline;
    hone_optimize_options optimizing;
    hone_compile_options compiling;
    const char *compression; /* objcopy's flag for the debug sections, or NULL. */
} Recipe;

/* Takes what follows -O. NULL is level 0. */
void set_level(Recipe *recipe, const char *level);

/* Whether this job of clang's driver would run LLVM's optimizer or back end. */
bool generates_code(const Words *job);

/* For such a job. Exits, naming the flag, if it asks for something that hone cannot do. */
Recipe recipe_for_job(const Words *job, bool is_for_lto);

/* Writes the product. The module can then only be freed. */
void follow_recipe(const Recipe *recipe, hone_context *context, hone_module *module, const char *output);
