# The regex crate: enums, Results and drop glue by the thousand; a lazy DFA, a backtracker and an NFA.
from_deb librust-regex-dev librust-regex-syntax-dev
crates=usr/share/cargo/registry
rust_crate regex_syntax $crates/regex-syntax-*/src/lib.rs --crate-type lib --edition 2018 \
    --cfg 'feature="unicode-case"' --cfg 'feature="unicode-perl"'
rust_crate regex $crates/regex-1*/src/lib.rs --crate-type lib --edition 2018 --extern regex_syntax=libregex_syntax.rmeta \
    --cfg 'feature="std"' --cfg 'feature="unicode-perl"' --cfg 'feature="perf-dfa"' --cfg 'feature="perf-inline"'
rust_crate main main.rs --edition 2021 --extern regex=libregex.rmeta
join_modules module main.bc regex.bc regex_syntax.bc
link_with cc libstd.a -Wl,--gc-sections -lpthread -ldl -lm
run_with 1
