/* Finds every match of several patterns with both matchers, and rewrites the text. */
#include "bench.h"
#include "pcre2.h"

enum { N = 1 << 18 };

static const char *const patterns[] = {
    "\\b(\\w+) \\1\\b", "[aeiou]{2,}[^aeiou\\s]+\\.", "(?i)(the|and|hat|sea|not|tin)\\w*", "(?m)^\\w+ .*? \\d{2,4}",
    "(?<=, )\\p{Ll}+(?= [a-m])", "(?:\\w+ ){3}e\\w*,",
};

static uint64_t find_all(pcre2_code *code, pcre2_match_data *found, PCRE2_SPTR text, int with_dfa) {
    int workspace[4000];
    uint64_t h = 0;
    for (PCRE2_SIZE at = 0, *ends = pcre2_get_ovector_pointer(found); at < N; at = ends[1]) {
        int count = with_dfa ? pcre2_dfa_match(code, text, N / 4, at, PCRE2_NO_UTF_CHECK, found, NULL, workspace, 4000)
                             : pcre2_match(code, text, N, at, PCRE2_NO_UTF_CHECK, found, NULL);
        if (count < 0) break;
        h = mix(mix(h, ends[0]), ends[1]);
    }
    return h;
}

int main(int argc, char **argv) {
    PCRE2_SPTR text = (PCRE2_SPTR)make_text(N);
    PCRE2_UCHAR *rewritten = malloc(4 * N);
    pcre2_match_data *found = pcre2_match_data_create(32, NULL);
    uint64_t matched = 0, dfa = 0, replaced = 0;
    for (int round = scale_of(argc, argv); round--;)
        for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
            int error;
            PCRE2_SIZE where, length = 4 * N;
            pcre2_code *code =
                pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, i % 2 ? 0 : PCRE2_UTF, &error, &where, NULL);
            CHECK(code);
            matched = mix(matched, find_all(code, found, text, 0));
            dfa = mix(dfa, find_all(code, found, text, 1));
            CHECK(pcre2_substitute(code, text, N, 0, PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL, (PCRE2_SPTR) "<$0>", 4, rewritten,
                                   &length) >= 0);
            replaced = mix_bytes(replaced, rewritten, length);
            pcre2_code_free(code);
        }
    report("matched", matched);
    report("dfa", dfa);
    report("replaced", replaced);
    return 0;
}
