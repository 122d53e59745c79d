//! With a declared lateness, analytic functions see disordered events in order of time.

use crate::row::{Event, SECOND, number};
use crate::trials::{Expected, WATERMARK, check_in, during};

#[test]
fn each_event_is_answered_from_those_before_it() {
    check_in(&WATERMARK, "remembered", |history| {
        let (rows, mut fired_at) = (&history.taken, None);
        let row = |(index, event): (usize, &Event)| {
            let interval = |event: &Event| (event.time - 1).div_euclid(10 * SECOND);
            let is_first = rows[..index].iter().all(|other| interval(other) != interval(event));
            let fires = event.value > Some(4.0)
                && fired_at.is_none_or(|time| event.time - time >= 5 * SECOND);
            fired_at = if fires { Some(event.time) } else { fired_at };
            // No two events are exactly this far apart.
            let recent = during(&rows[..=index], |time| event.time - time < 3200);
            let previous = recent.iter().nth_back(1).and_then(|row| row.value);
            Expected::over(&recent)
                .with_id("id", Some(event))
                .with("is_first", u8::from(is_first))
                .with("fires", fires)
                .with("previous", number(previous))
        };
        rows.iter().enumerate().map(row).collect()
    });
}
