// Iterators, maps and formatting, unoptimised: deep stacks of generic functions. The argument is the size.
use std::collections::{BTreeMap, HashMap};

fn spell(number: u64) -> String {
    format!("{:x}", number * number % 1009).chars().rev().collect()
}

fn main() {
    let count = std::env::args().nth(1).and_then(|word| word.parse().ok()).unwrap_or(1000);
    let mut counts: HashMap<String, u32> = HashMap::new();
    for word in (0..count).map(spell) {
        *counts.entry(word).or_default() += 1;
    }
    let sorted: BTreeMap<_, _> = counts.into_iter().filter(|(_, count)| *count > 1).collect();
    println!("{:?}", sorted.iter().max_by_key(|(_, count)| **count));
}
