//! Times `rule!` against the same logic by hand: `cargo bench -p macro-bench`.

use std::hint::black_box;
use std::time::{Duration, Instant};

const EVENTS: usize = 100_000;
/// The two sides take turns, and each one's best round counts, so that other work on the machine does not.
const ROUNDS: usize = 500;

fn main() {
    let readings = macro_bench::readings(EVENTS);
    println!("{:<10} {:>12} {:>12} {:>6}", "rule", "rule!", "by hand", "ratio");
    for (name, mut detectors) in macro_bench::contests() {
        let mut best = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            let alerts = [0, 1].map(|side| {
                let start = Instant::now();
                let alerts = detectors[side](black_box(&readings));
                best[side] = best[side].min(start.elapsed());
                alerts
            });
            assert_eq!(alerts[0], alerts[1], "both sides must raise the same alerts");
        }
        let [generated, by_hand] = best.map(|time| time.as_nanos() as f64 / EVENTS as f64);
        println!("{name:<10} {generated:>9.2} ns {by_hand:>9.2} ns {:>6.2}", generated / by_hand);
    }
}
