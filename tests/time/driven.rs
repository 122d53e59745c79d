//! Runs rules through `rule!`, as live streams on a clock that the test drives.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rulec::Rejects;

use crate::row::{Event, Row, START};

enum Step<'a> {
    Push {
        json: &'a [u8],
        is_command: bool,
    },
    Tick(SystemTime),
    Finish,
    /// Saves and restores, with no time lost since the last tick.
    Restart(Option<SystemTime>),
}

type Perform = dyn FnMut(Step<'_>, &mut Vec<Row>) -> Result<(), Rejects> + Send;

/// Running rules. A reject fails the test, unless a `try_` method takes it.
pub struct Run {
    perform: Box<Perform>,
    now: Option<SystemTime>,
    pub rows: Vec<Row>,
}

impl Run {
    /// Pushes events of one input in one call.
    pub fn try_push(&mut self, events: &[Event]) -> Result<(), Rejects> {
        let json: String = events.iter().map(Event::line).collect();
        self.try_push_json(&json, events[0].is_command)
    }

    pub fn try_push_json(&mut self, json: &str, is_command: bool) -> Result<(), Rejects> {
        (self.perform)(Step::Push { json: json.as_bytes(), is_command }, &mut self.rows)
    }

    pub fn try_tick(&mut self, time: i64) -> Result<(), Rejects> {
        let now = UNIX_EPOCH + Duration::from_millis((START + time) as u64);
        self.now = Some(now);
        (self.perform)(Step::Tick(now), &mut self.rows)
    }

    pub fn try_finish(&mut self) -> Result<(), Rejects> {
        (self.perform)(Step::Finish, &mut self.rows)
    }

    pub fn restart(&mut self) {
        (self.perform)(Step::Restart(self.now), &mut self.rows).unwrap();
    }

    #[track_caller]
    pub fn push(&mut self, events: &[Event]) {
        assert_eq!(self.try_push(events), Ok(()), "in {events:?}");
    }

    #[track_caller]
    pub fn tick(&mut self, time: i64) {
        assert_eq!(self.try_tick(time), Ok(()), "at {time}");
    }

    #[track_caller]
    pub fn finish(&mut self) {
        assert_eq!(self.try_finish(), Ok(()), "at the end");
    }

    /// Removes the rows whose output and values start with some words, and returns the rest of each.
    pub fn take(&mut self, words: &str) -> Vec<String> {
        let (prefix, mut taken) = (format!("{words} "), Vec::new());
        self.rows.retain(|row| {
            let text = row.cells.iter().fold(row.output.clone(), |text, cell| text + " " + &cell.1);
            text.strip_prefix(&prefix).map(|rest| taken.push(rest.to_owned())).is_none()
        });
        taken
    }
}

/// Defines a function that starts the rules of a file, given its methods for the two inputs.
macro_rules! rules {
    ($name:ident, $file:tt, $readings:ident, $commands:ident) => {
        #[allow(dead_code)]
        mod $name {
            rulec::rule!(file = $file);
        }

        pub fn $name() -> Run {
            let mut rule = $name::Rule::new();
            let perform = move |step: Step<'_>, rows: &mut Vec<Row>| {
                let emit: &mut dyn FnMut($name::Output<'_>) =
                    &mut |row| rows.push(Row::from_struct(&row));
                match step {
                    Step::Push { json, is_command: false } => rule.$readings(json, emit),
                    Step::Push { json, is_command: true } => rule.$commands(json, emit),
                    Step::Tick(now) => rule.tick(now, emit),
                    Step::Finish => rule.finish(emit),
                    Step::Restart(now) => {
                        rule = $name::Rule::restore(&rule.save()).unwrap();
                        assert_eq!(rule.not_restored(), [""; 0]);
                        now.inspect(|now| rule.skip_to(*now));
                        Ok(())
                    }
                }
            };
            Run { perform: Box::new(perform), now: None, rows: Vec::new() }
        }
    };
}

rules!(operators, "tests/time/rules/operators.sql", push_readings_json, push_commands_json);
rules!(azure, "tests/time/rules/azure.sql", push_json, push_json);
rules!(ekuiper, "tests/time/rules/ekuiper.sql", push_readings_json, push_commands_json);
rules!(fleet, "tests/time/rules/fleet.sql", push_json, push_json);
rules!(watermark, "tests/time/rules/watermark.sql", push_readings_json, push_commands_json);
rules!(tumble, "tests/time/rules/tumble.sql", push_json, push_json);
rules!(watched, "tests/time/rules/watched.sql", push_json, push_devices_json);
rules!(revised, "tests/time/rules/revised.sql", push_json, push_limits_json);
rules!(retention, "tests/time/rules/retention.sql", push_readings_json, push_commands_json);
