//! Compiles patterns, then finds, captures and replaces with them.
use regex::{Regex, RegexSet};

const PATTERNS: [&str; 5] = [
    r"(\w+)@(\w+)\.(com|org)",
    r"(?i)\b(tea|sea|hat)[a-z]*",
    r"(?m)^(\d{2,4})\s+(\S+)",
    r"([aeiou]{2,})([^aeiou\s]+)é",
    r"(\w+ ){3}(e\w*),",
];

fn mix(h: u64, v: u64) -> u64 {
    (h ^ v).wrapping_mul(0xff51afd7ed558ccd).rotate_left(29).wrapping_add(1)
}

fn text() -> String {
    let pieces: Vec<&str> = "e|e|t|a|a|o|i|n|s|h|ea|é| | | | |, |\n|@|.com|19|7".split('|').collect();
    (0..150_000).scan(1, |state, i| { *state = mix(*state, i); Some(pieces[*state as usize % pieces.len()]) }).collect()
}

fn main() {
    let rounds: u32 = std::env::args().last().unwrap().parse().unwrap();
    let text = text();
    let (mut found, mut replaced, mut lines) = (0, 0, 0);
    for _ in 0..rounds {
        for pattern in PATTERNS {
            let regex = Regex::new(pattern).unwrap();
            found = regex.find_iter(&text).fold(found, |h, m| mix(h, m.end() as u64));
            replaced = regex.replace_all(&text, "<$2:$1>").bytes().fold(replaced, |h, b| mix(h, b.into()));
        }
        let set = RegexSet::new(PATTERNS).unwrap();
        lines = text.lines().fold(lines, |h, line| mix(h, set.matches(line).iter().sum::<usize>() as u64));
    }
    println!("found {found:016x}\nreplaced {replaced:016x}\nlines {lines:016x}");
}
