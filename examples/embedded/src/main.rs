//! A gateway's rules, compiled into its own program: `cargo run -p embedded-example --example embedded`.

use std::error::Error;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The program's own type, which the rules read as it is.
struct Reading {
    device: String,
    fahrenheit: Option<f32>,
    at: SystemTime,
}

/// The rules call this.
fn to_celsius(fahrenheit: f64) -> f64 {
    (fahrenheit - 32.0) / 1.8
}

mod boilers {
    rulec::rule!(readings: crate::Reading, file = "boilers.sql");
}

/// A few minutes of a gateway's life, and what it would report.
fn simulate() -> Result<Vec<String>, Box<dyn Error>> {
    let mut report = Vec::new();
    let mut tell = |alert: boilers::Output| {
        if let (Some(device), Some(state)) = (alert.device, alert.state) {
            report.push(format!("{device}: {state}"));
        }
    };
    let time = |seconds: u64| UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seconds);
    let reading = |device: &str, fahrenheit, seconds| Reading {
        device: device.to_owned(),
        fahrenheit: Some(fahrenheit),
        at: time(seconds),
    };

    // The boiler stays too hot for 30 seconds. A real program would tick with `SystemTime::now()`.
    let mut rule = boilers::Rule::new();
    rule.tick(time(0), &mut tell)?;
    rule.push(&reading("boiler", 221.0, 0), &mut tell)?;
    rule.tick(time(40), &mut tell)?;

    // The program restarts. The alert is still raised, and is not raised again.
    let saved: Vec<u8> = rule.save();
    let mut rule = boilers::Rule::restore(&saved)?;
    rule.tick(time(100), &mut tell)?;
    rule.push(&reading("boiler", 230.0, 100), &mut tell)?;

    // An operator raises the limit, so the next reading clears it.
    rule.push_limits(boilers::Limits { device: Some("boiler"), celsius: Some(120.0) }, &mut tell)?;
    rule.tick(time(110), &mut tell)?;
    rule.push(&reading("boiler", 221.0, 110), &mut tell)?;
    rule.read_peaks(|peak| report.extend(peak.celsius.map(|peak| format!("peak: {peak:.0}"))));

    // A device with no limit must not look like a healthy one.
    rule.push(&reading("kiln", 900.0, 110), |_| {})?;
    report.extend(rule.take_notices());
    Ok(report)
}

fn main() -> Result<(), Box<dyn Error>> {
    simulate()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

#[test]
fn the_alert_outlives_the_restart() -> Result<(), Box<dyn Error>> {
    let expected = [
        "boiler: raised",
        "boiler: cleared",
        "peak: 110",
        "`limits` has no row for `kiln`, so its events are left out of the join",
        "1 event found no row in `limits`",
    ];
    assert_eq!(simulate()?, expected);
    Ok(())
}
