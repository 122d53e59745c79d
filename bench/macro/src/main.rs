//! Times `rule!` against the same logic by hand: `cargo bench -p macro-bench`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use macro_bench::{Detector, Reading, contests};

const EVENTS: usize = 100_000;
/// The two sides take turns, and each one's best round counts, so that other work on the machine does not.
const ROUNDS: usize = 200;

fn main() {
    let readings = macro_bench::readings(EVENTS);
    // A loop of five instructions can be much slower if it lies across two cache lines. So each
    // side is compiled at several addresses, and its best counts.
    let mut copies = [contests::<0>(), contests::<1>(), contests::<2>(), contests::<3>()];
    println!("{:<10} {:>12} {:>12} {:>6}", "rule", "rule!", "by hand", "ratio");
    for (rule, (name, _)) in contests::<0>().into_iter().enumerate() {
        let mut best = [Duration::MAX; 2];
        copies.iter_mut().for_each(|copy| race(&mut copy[rule].1, &readings, &mut best));
        let [generated, by_hand] = best.map(|time| time.as_nanos() as f64 / EVENTS as f64);
        println!("{name:<10} {generated:>9.2} ns {by_hand:>9.2} ns {:>6.2}", generated / by_hand);
    }
}

fn race(detectors: &mut [Detector; 2], readings: &[Reading], best: &mut [Duration; 2]) {
    for _ in 0..ROUNDS {
        let alerts = [0, 1].map(|side| {
            let start = Instant::now();
            let alerts = detectors[side](black_box(readings));
            best[side] = best[side].min(start.elapsed());
            alerts
        });
        assert_eq!(alerts[0], alerts[1], "both sides must raise the same alerts");
    }
}
