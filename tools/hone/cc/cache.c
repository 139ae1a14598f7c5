/* Objects by the content of their bitcode. rustc hands every dependency to every link, and nearly all are unchanged. */
#include "link.h"
#include "processes.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { KEY_LENGTH = 32, UNUSED_SECONDS_KEPT = 14 * 24 * 60 * 60 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return access(path, W_OK) == 0;
}

/* With a slash at the end. Where there can be no cache, objects last for this link alone. */
static const char *cache_folder(void)
{
    static const char *folder;
    if (folder)
        return folder;
    char *path = variable("HONE_CACHE")       ? formatted("%s/", variable("HONE_CACHE"))
                 : variable("XDG_CACHE_HOME") ? formatted("%s/hone/", variable("XDG_CACHE_HOME"))
                 : variable("HOME")           ? formatted("%s/.cache/hone/", variable("HOME"))
                                              : NULL;
    return folder = path && make_folders(keep_until_exit(path)) ? path : FORMAT_WORD("%s/", temporary_folder());
}

/* The folder may be anyone's, so only files that are named as entries go. */
static void remove_unused_entries(void)
{
    DIR *folder = opendir(cache_folder());
    if (!folder)
        return;
    time_t limit = time(NULL) - UNUSED_SECONDS_KEPT;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strspn(entry->d_name, "0123456789abcdef") == KEY_LENGTH && matches(entry->d_name + KEY_LENGTH, ".o") &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && status.st_mtime < limit)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

/* The key covers the bitcode, the recipe and this very build of hone. */
static const char *entry_path(const Input *bitcode, const Recipe *recipe)
{
    struct stat self = {0};
    stat("/proc/self/exe", &self);
    const hone_compile_options *options = &recipe->compiling;
    const char *settings =
        FORMAT_WORD(HONE_VERSION " %jd %jd.%ld %s %s %d%d%d", (intmax_t)self.st_size, (intmax_t)self.st_mtime,
                    self.st_mtim.tv_nsec, recipe->pipeline, options->cpu ? options->cpu : "",
                    options->position_independent, options->function_sections, options->data_sections);
    XXH128_hash_t key = XXH3_128bits_withSeed(bitcode->bytes, bitcode->size, XXH3_64bits(settings, strlen(settings)));
    return FORMAT_WORD("%s%016" PRIx64 "%016" PRIx64 ".o", cache_folder(), key.high64, key.low64);
}

void compile_member(Input *member, const Recipe *recipe, hone_context **context)
{
    const char *path = entry_path(member, recipe), *name = member->name;
    bool is_cached = utimensat(AT_FDCWD, path, NULL, 0) == 0; /* Marks it as used. */
    if (!is_cached) {
        if (!*context) {
            *context = open_context(claim_threads());
            remove_unused_entries();
        }
        hone_module *module;
        require_success(*context, hone_read(*context, name, member->bytes, member->size, 0, &module));
        follow_recipe(recipe, *context, module, path);
        hone_module_free(module);
    }
    *member = read_input(path);
    member->name = name;
    if (kind_of_file(member) != FILE_OBJECT)
        die("the cached object '%s' is damaged: delete it", path);
}
