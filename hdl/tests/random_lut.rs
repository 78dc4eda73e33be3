//! Every form of the random LUT, in Verilator, on every row and every random word.

use std::process::Command;

use bayesfab_hdl::{DrawForm, Netlist, RandomLut, Storage, Target, Wire, bits_for};
use itertools::{Itertools, iproduct};
use rand::{Rng, SeedableRng};

const RANDOM_BITS: usize = 7;
const ROWS: usize = 5;
const ROW_BITS: usize = 3;
const STATES: [usize; 4] = [2, 3, 8, 13];
const FORMS: [DrawForm; 3] = [
    DrawForm::Direct,
    DrawForm::Thresholds(Storage::Luts),
    DrawForm::Thresholds(Storage::BlockRam),
];
const LATENCY: usize = 5;
/// Each cell's state takes one hexadecimal digit of the output.
const DIGIT: usize = 4;

const HARNESS: &str = r#"
#include <cstdio>
#include "Vtop.h"
int main() {
    Vtop top;
    for (unsigned input = 0; input < 2048; ++input) {
        top.i_input = input % 1024;
        top.clock = 0; top.eval();
        top.clock = 1; top.eval();
        printf("%llx\n", (unsigned long long)top.o_states);
    }
}
"#;

/// Rows with certain, impossible and very unlikely states among them.
fn rows(states: usize) -> Vec<Vec<u32>> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(states as u64);
    let row = |row: usize| {
        let mut counts = vec![0; states];
        for _ in 0..1 << RANDOM_BITS {
            let drawn = (rng.random::<f64>().powi(3) * states as f64) as usize;
            counts[[0, states - 1].get(row).copied().unwrap_or(drawn)] += 1;
        }
        counts
    };
    (0..ROWS).map(row).collect()
}

/// The cells' outputs for each input, side by side.
fn simulate(target: Target) -> Vec<u64> {
    let mut netlist = Netlist::new("top", "", target);
    let input = netlist.input_at("i_input", RANDOM_BITS + ROW_BITS, 0);
    let outputs = iproduct!(STATES, FORMS).map(|(states, form)| {
        let random = netlist.at(&input.slice(0..RANDOM_BITS), form.latency(target));
        let cell = (input.slice(RANDOM_BITS..RANDOM_BITS + ROW_BITS), random);
        let state = RandomLut {
            rows: &rows(states),
            random_bits: RANDOM_BITS,
        }
        .build(&mut netlist, "cell", form, &[cell])
        .remove(0);
        assert_eq!(state.width(), bits_for(states));
        let state = netlist.register("state", &state);
        netlist.at(&state, LATENCY).resize(DIGIT)
    });
    let outputs = Wire::join(&outputs.collect_vec());
    netlist.output("o_states", &outputs);

    let dir = tempfile::tempdir().unwrap();
    let mut files = netlist.finish().files();
    files.insert("harness.cpp".into(), HARNESS.into());
    files
        .iter()
        .for_each(|(name, text)| std::fs::write(dir.path().join(name), text).unwrap());
    let options =
        "--cc --exe --build -Wall -Wno-DECLFILENAME --top-module top -MAKEFLAGS OPT_GLOBAL=-O0";
    let built = Command::new("verilator")
        .args(options.split(' '))
        .args(files.keys())
        .current_dir(&dir)
        .env_remove("MAKEFLAGS")
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let printed = Command::new(dir.path().join("obj_dir/Vtop"))
        .output()
        .unwrap()
        .stdout;
    String::from_utf8(printed)
        .unwrap()
        .lines()
        .skip(LATENCY - 1)
        .map(|line| u64::from_str_radix(line, 16).unwrap())
        .collect()
}

#[test]
fn each_state_is_drawn_for_exactly_its_share_of_the_random_words() {
    for target in [Target::Ecp5, Target::Ice40] {
        let outputs = simulate(target);
        for (cell, (states, form)) in iproduct!(STATES, FORMS).enumerate() {
            let count = |words: &[u64]| {
                let drawn = words
                    .iter()
                    .map(|word| (word >> (DIGIT * cell) & 15) as usize)
                    .counts();
                (0..states)
                    .map(|state| drawn.get(&state).map_or(0, |&count| count as u32))
                    .collect_vec()
            };
            let found = outputs
                .chunks(1 << RANDOM_BITS)
                .take(ROWS)
                .map(count)
                .collect_vec();
            assert_eq!(found, rows(states), "{target:?}, {states} states, {form:?}");
        }
    }
}
