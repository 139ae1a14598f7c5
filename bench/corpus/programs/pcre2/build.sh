# PCRE2: a backtracking matcher that is one huge function of gotos, and a DFA.
from_source pcre2
src=pcre2/src
cp $src/config.h.generic $src/config.h
cp $src/pcre2.h.generic $src/pcre2.h
cp $src/pcre2_chartables.c.dist $src/pcre2_chartables.c
clang_module module -I$src -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DSUPPORT_UNICODE -DPCRE2_CODE_UNIT_WIDTH=8 -- driver.c \
    $src/pcre2_{auto_possess,chartables,compile,context,dfa_match,extuni,find_bracket,match,match_data,newline}.c \
    $src/pcre2_{ord2utf,pattern_info,script_run,string_utils,study,substitute,substring,tables,ucd,valid_utf,xclass}.c
link_with cc
run_with 3
