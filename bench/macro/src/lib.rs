//! Two rules, each through `rule!` and by hand.

use std::hint::black_box;

use foldhash::HashMap;

const DEVICES: usize = 1000;

/// An event.
pub struct Reading {
    device: String,
    temperature: f64,
}

/// Readings of devices in random order. One in a hundred is above 100.
pub fn readings(count: usize) -> Vec<Reading> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut reading = || Reading {
        device: format!("boiler-{:04}", rng.usize(..DEVICES)),
        temperature: rng.f64() * 101.0,
    };
    (0..count).map(|_| reading()).collect()
}

/// Takes more readings, and gives how many alerts they raised.
pub type Detector = Box<dyn FnMut(&[Reading]) -> usize>;

/// Each rule's name, and new detectors for it: from `rule!`, and by hand.
///
/// Each `SHIFT` is a copy of the same code, with its loops at other addresses.
pub fn contests<const SHIFT: usize>() -> [(&'static str, [Detector; 2]); 2] {
    [
        ("threshold", [threshold::detector::<SHIFT>(), threshold_by_hand::<SHIFT>()]),
        ("crossing", [crossing::detector::<SHIFT>(), crossing_by_hand::<SHIFT>()]),
    ]
}

/// Instructions that do nothing but move the code after them.
#[inline(always)]
fn shift<const SHIFT: usize>() {
    (0..SHIFT).for_each(|number| _ = black_box(number));
}

fn alert(alerts: &mut usize, device: Option<&str>, temperature: Option<f64>) {
    black_box((device, temperature));
    *alerts += 1;
}

macro_rules! detector {
    ($name:ident: $sql:literal) => {
        mod $name {
            rulec::rule!(readings: crate::Reading, $sql);

            pub fn detector<const SHIFT: usize>() -> crate::Detector {
                let mut rule = Rule::new();
                Box::new(move |readings| {
                    crate::shift::<SHIFT>();
                    let mut alerts = 0;
                    for reading in readings {
                        rule.push(reading, |row| crate::alert(&mut alerts, row.device, row.temperature))
                            .expect("no reading is rejected");
                    }
                    alerts
                })
            }
        }
    };
}

detector! { threshold:
    "CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION);
     SELECT device, temperature FROM readings WHERE temperature > 100"
}

detector! { crossing:
    "CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION);
     SELECT device, temperature FROM readings
     WHERE temperature > 100 AND lag(temperature) OVER (PARTITION BY device) <= 100"
}

fn threshold_by_hand<const SHIFT: usize>() -> Detector {
    Box::new(|readings| {
        shift::<SHIFT>();
        let mut alerts = 0;
        for Reading { device, temperature } in readings {
            if *temperature > 100.0 {
                alert(&mut alerts, Some(device), Some(*temperature));
            }
        }
        alerts
    })
}

/// With the hasher that the runtime uses, as the standard one would be slower.
fn crossing_by_hand<const SHIFT: usize>() -> Detector {
    let mut latest = HashMap::<String, f64>::default();
    Box::new(move |readings| {
        shift::<SHIFT>();
        let mut alerts = 0;
        for Reading { device, temperature } in readings {
            let previous = match latest.get_mut(device) {
                Some(stored) => Some(std::mem::replace(stored, *temperature)),
                None => latest.insert(device.clone(), *temperature),
            };
            if *temperature > 100.0 && previous.is_some_and(|previous| previous <= 100.0) {
                alert(&mut alerts, Some(device), Some(*temperature));
            }
        }
        alerts
    })
}
