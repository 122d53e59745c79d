//! Threads that each take some of the keys give what one thread gives, byte for byte.

use std::fmt::Write;
use std::fs;

use fastrand::Rng;

use crate::binary::Binary;
use crate::common::{rulec, succeeds};
use crate::seeds::seeds;

/// Enough for four threads.
const FILE_BYTES: usize = 5 << 20;

/// Events with many equal times, and with gaps, stragglers, late ones and mistakes.
fn files(seed: u64) -> [(&'static str, String); 2] {
    let (mut rng, mut now) = (Rng::with_seed(seed), 1_767_225_600_i64);
    let (mut readings, mut commands) = (String::new(), String::new());
    while readings.len() < FILE_BYTES {
        now += if rng.u16(..2000) == 0 { rng.i64(0..900) } else { i64::from(rng.u8(..4) == 0) };
        // Devices come and go, so that their state is freed and used again.
        let number = now / 600 % 50 + rng.i64(0..40);
        let device = match rng.u8(..100) {
            0 => "null".to_owned(),
            1 => format!("\"d\\u002d{number}\""),
            _ => format!("\"d-{number}\""),
        };
        let ts = match rng.u16(..1000) {
            0 => "\"never\"".to_owned(),
            1 => (now - rng.i64(0..200)).to_string(),
            _ => (now - rng.i64(0..3)).to_string(),
        };
        let value =
            if rng.u16(..1000) == 0 { "\"hot\"".to_owned() } else { rng.u8(..100).to_string() };
        let (site, note) = (rng.u8(..2), "x".repeat(rng.usize(..300)));
        let line = format!(
            r#"{{"device":{device},"site":"s{site}","ts":{ts},"value":{value},"parts":[1,{site}],"note":"{note}"}}"#
        );
        writeln!(readings, "{}", &line[..line.len() - usize::from(rng.u16(..1000) == 0)]).unwrap();
        if rng.u8(..20) == 0 {
            writeln!(commands, r#"{{"device":{device},"ts":{now},"level":{site}}}"#).unwrap();
        }
    }
    [("readings", readings), ("commands", commands)]
}

#[test]
fn rows_and_rejects_come_in_the_same_order_on_any_number_of_threads() {
    let (code, _) = succeeds(&mut rulec(
        env!("CARGO_MANIFEST_DIR").as_ref(),
        "emit tests/time/rules/sharded.sql",
    ));
    assert!(code.contains("share_out: Some"), "these rules are not sharded");
    let binary = Binary::build("sharded", &[]);
    for seed in seeds(2) {
        files(seed).iter().for_each(|(name, lines)| fs::write(binary.path(name), lines).unwrap());
        let [one, two, four] = [1, 2, 4].map(|threads| {
            let arguments = format!("--input readings=readings --input commands=commands --output held=held --rejects rejects --threads {threads}");
            let output = binary.command().args(arguments.split(' ')).output().unwrap();
            assert_eq!(output.status.code(), Some(3));
            let read = |name| fs::read_to_string(binary.path(name)).unwrap();
            [String::from_utf8(output.stdout).unwrap(), read("held"), read("rejects")]
        });
        assert!(one.iter().all(|lines| lines.lines().count() > 100));
        for (alone, shared) in one.iter().cycle().zip(two.iter().chain(&four)) {
            assert_eq!(
                alone.lines().zip(shared.lines()).find(|(one, other)| one != other),
                None,
                "seed {seed}"
            );
            assert_eq!(alone.len(), shared.len(), "seed {seed}");
        }
    }
}
