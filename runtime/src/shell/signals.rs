//! Being told to stop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Makes SIGTERM and SIGINT set a flag. A second signal ends the process at once.
pub(super) fn catch_signals(must_stop: &Arc<AtomicBool>) -> Result<(), String> {
    for signal in [SIGTERM, SIGINT] {
        flag::register_conditional_default(signal, must_stop.clone())
            .and_then(|_| flag::register(signal, must_stop.clone()))
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}
