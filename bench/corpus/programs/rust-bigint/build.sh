# The num-bigint crate: carry chains, 128-bit products and divisions, zipped iterators.
from_deb librust-num-bigint-dev librust-num-integer-dev librust-num-traits-dev
crates=usr/share/cargo/registry
library=(--crate-type lib --cfg 'feature="std"' --cfg has_i128 --extern num_traits=libnum_traits.rmeta)
rust_crate num_traits $crates/num-traits-*/src/lib.rs "${library[@]:0:6}"
rust_crate num_integer $crates/num-integer-*/src/lib.rs "${library[@]}"
rustc --edition 2018 --cap-lints allow -o tables <(sed '/^fn main/,/^}/c fn main() { write_radix_bases().unwrap() }' $crates/num-bigint-*/build.rs) --crate-name tables
export OUT_DIR=$PWD
./tables >/dev/null
rust_crate num_bigint $crates/num-bigint-*/src/lib.rs "${library[@]}" --edition 2018 \
    --extern num_integer=libnum_integer.rmeta --cfg u64_digit --cfg use_addcarry --cfg has_try_from
rust_crate main main.rs --edition 2021 --extern num_bigint=libnum_bigint.rmeta --extern num_integer=libnum_integer.rmeta
join_modules module main.bc num_{bigint,integer,traits}.bc
link_with cc libstd.a -Wl,--gc-sections -lpthread -ldl -lm
run_with 6
