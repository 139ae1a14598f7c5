#include "invocation.h"
#include <stdlib.h>

static const char WITH_SEPARATE_VALUE[] =
    "-D -U -I -L -l -B -F -T -e -u -x -z -MF -MT -MQ -MJ -include -include-pch -imacros -isystem -iquote -idirafter "
    "-iprefix -iwithprefix -iwithprefixbefore -isysroot -ivfsoverlay -target -mllvm -rpath -resource-dir -dumpdir "
    "-Xclang -Xlinker -Xassembler -Xpreprocessor -Xanalyzer --param --sysroot --serialize-diagnostics";

/* For -march=native. Headers would use whatever else the processor's name showed them. */
static void add_native_features(Words *flags)
{
    char list[HONE_FEATURES_SIZE], *rest = list;
    hone_host_features(list);
    for (const char *feature; (feature = strsep(&rest, ",")) && *feature;)
        add_word(flags, FORMAT_WORD("-m%s", feature + 1));
}

static const char *find_clang(void)
{
    const char *chosen = getenv("HONE_CLANG");
    if (chosen && *chosen)
        return chosen;
    if (is_on_path("clang-22"))
        return "clang-22";
    if (!is_on_path("clang"))
        die("the front end is missing: install clang-22, or set HONE_CLANG");
    return "clang";
}

/* Returns whether the option is hone's alone. */
static bool take_lto_option(Invocation *invocation, const char *option)
{
    if (matches(option, "-flto -flto=full -flto=thin -flto=auto -flto=jobserver -fno-lto"))
        invocation->is_lto = !matches(option, "-fno-lto");
    else if (matches(option, "-ffat-lto-objects -fno-fat-lto-objects"))
        invocation->has_fat_objects = matches(option, "-ffat-lto-objects");
    else
        return matches(option, "-flto-jobs=*");
    return true;
}

/* Returns the words that go on to clang. */
static Words sort_words(Invocation *invocation, const Words *words)
{
    Words passed = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i], *next = words->items[i + 1];
        if (matches(word, "-o") && next) {
            invocation->output = words->items[++i];
        } else if (matches(word, "-o*") && word[2] && !matches(word, "-objc* -object*")) {
            invocation->output = word + 2;
        } else if (!take_lto_option(invocation, word)) {
            add_word(word[0] == '-' && word[1] ? &invocation->options : &invocation->inputs, word);
            add_word(&passed, word);
            if (next && matches(word, WITH_SEPARATE_VALUE))
                add_word(&passed, words->items[++i]);
        }
    }
    return passed;
}

Invocation read_invocation(bool is_cxx, int count, char **arguments)
{
    Invocation invocation = {0};
    Words given = {0};
    add_words(&given, (const char *const *)arguments, (size_t)count);
    given = expand_response_files(&given);
    Words passed = sort_words(&invocation, &given);

    add_word(&invocation.clang, find_clang());
    if (is_cxx)
        add_word(&invocation.clang, "--driver-mode=g++");
    const char *architecture = last_match(&invocation.options, "-march=*");
    bool is_native = architecture && matches(architecture, "-march=native");
    if (is_native) { /* First, so that the user's own -m flags win. */
        add_word(&invocation.clang, "--start-no-unused-arguments");
        add_native_features(&invocation.clang);
        add_word(&invocation.clang, "--end-no-unused-arguments");
    }
    for (size_t i = 0; i < passed.count; i++)
        add_word(&invocation.clang, is_native && passed.items[i] == architecture ? "-march=x86-64" : passed.items[i]);
    return invocation;
}

Words whole_command(const Invocation *invocation)
{
    Words command = {0};
    add_word(&command, invocation->clang.items[0]);
    if (invocation->output) /* Not last, where it could follow `--` or an option that lacks its value. */
        ADD_WORDS(&command, "-o", invocation->output);
    add_words(&command, invocation->clang.items + 1, invocation->clang.count - 1);
    return command;
}

bool needs_only_clang(const Invocation *invocation)
{
    return last_match(&invocation->options, "-E -M -MM -fsyntax-only -### --version --help -help -print-* --print-* "
                                            "-dumpversion -dumpmachine --analyze -fdriver-only");
}

bool is_plain_compile(const Invocation *invocation)
{
    static const char UNUSUAL[] =
        "-S -v -x* -X* -MJ* -Wp,-M* -emit-* -save-* -ftime-trace* -fmodule* -fstack-usage -fproc-stat-report* "
        "-frecord-* -grecord-* -gsplit-dwarf* -fno-integrated-* -no-integrated-* -fembed-bitcode* -ccc-* -gen-*";
    const Words *options = &invocation->options;
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        if (matches(option, "--*") ? !matches(option, "--param* --std=* --sysroot* --target=*")
                                   : matches(option, UNUSUAL))
            return false;
    }
    return last_match(options, "-c") && invocation->inputs.count == 1 &&
           matches(extension_of(invocation->inputs.items[0]), ".c .i .cc .cpp .cxx .c++ .C .ii");
}
