// The expansion names the runtime through `rulec`.
extern crate self as rulec;
pub use rulec_runtime as runtime;

struct Reading {
    device: u32,
    temp: f64,
}

mod unfit {
    rulec_macros::rule!(
        readings: crate::Reading,
        "CREATE SOURCE readings (device VARCHAR, temperature FLOAT); SELECT * FROM readings"
    );
}

mod unknown {
    rulec_macros::rule!(
        reading: crate::Reading,
        "CREATE SOURCE readings (temp FLOAT); SELECT * FROM readings"
    );
}

fn main() {}
