//! What flags and `SET` statements say. They hold for the whole file, and a flag wins.

use rulec_runtime::value::{DateOrder, EpochUnit, Interval, Micros, zone_named};

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::{self, DIALECTS, Dialect};
use crate::parse::ast::{self, Setting, StatementKind};

/// The longest duration, which keeps sums of times far from overflow: about a thousand years.
const MAX_DURATION: i128 = 366_000 * 86_400_000_000;

const NAMES: [&str; 7] =
    ["dialect", "event_time", "lateness", "timezone", "epoch_unit", "datestyle", "retention"];
/// Settings that tune another engine, and mean nothing here.
const IGNORED_PREFIXES: [&str; 4] = ["rw_", "streaming_", "batch_", "query_mode"];

/// The compile flags.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--dialect`
    pub dialect: Option<String>,
    /// `--event-time`
    pub event_time: Option<String>,
    /// `--lateness`
    pub lateness: Option<String>,
}

pub struct Settings {
    pub dialect: &'static Dialect,
    /// A dotted path, and where it was given.
    pub event_time: Option<(String, Span)>,
    pub lateness: Option<Micros>,
    pub zone: Option<String>,
    pub epoch_unit: Option<EpochUnit>,
    pub date_order: Option<DateOrder>,
    pub retention: Option<Micros>,
}

impl Options {
    /// The dialect in which to parse a file.
    pub(crate) fn dialect(&self, source: &str) -> Result<&'static Dialect> {
        let declared = || {
            crate::parse::declared_dialect(source)
                .map(|setting| (setting.value, setting.value_span))
        };
        let Some((name, span)) =
            self.dialect.clone().map(|name| (name, Span::default())).or_else(declared)
        else {
            return Ok(&dialect::DEFAULT);
        };
        let found = dialect::NAMED
            .into_iter()
            .chain([&dialect::DEFAULT])
            .find(|dialect| dialect.name.eq_ignore_ascii_case(&name));
        found.ok_or_else(|| {
            Diagnostic::error(span, format!("there is no dialect `{name}`"))
                .help(format!("choose from {}", DIALECTS.join(", ")))
        })
    }
}

impl Settings {
    pub fn new(
        dialect: &'static Dialect,
        options: &Options,
        statements: &[ast::Statement],
    ) -> (Self, Vec<Diagnostic>) {
        let (event_time, lateness, zone, epoch_unit, date_order, retention) = Default::default();
        let mut settings =
            Self { dialect, event_time, lateness, zone, epoch_unit, date_order, retention };
        let mut errors = Vec::new();
        for statement in statements {
            if let StatementKind::Set(Setting { name, value, value_span }) = &statement.kind {
                errors.extend(
                    settings.set(&name.text.to_lowercase(), name.span, value, *value_span).err(),
                );
            }
        }
        for (name, value) in [("event_time", &options.event_time), ("lateness", &options.lateness)]
        {
            errors.extend(value.as_ref().and_then(|value| {
                settings.set(name, Span::default(), value, Span::default()).err()
            }));
        }
        (settings, errors)
    }

    fn set(&mut self, name: &str, name_span: Span, value: &str, span: Span) -> Result<()> {
        match name {
            "dialect" => {}
            "event_time" => self.event_time = Some((value.to_owned(), span)),
            "lateness" => self.lateness = Some(duration(value, span)?),
            "retention" => {
                self.retention = Some(positive(duration(value, span)?, "retention", span)?)
            }
            "epoch_unit" => self.epoch_unit = Some(epoch_unit(value, span)?),
            "timezone" => self.zone = Some(zone(value, span)?),
            "datestyle" => {
                self.date_order = Some(match value.to_uppercase() {
                    style if style.ends_with("DMY") => DateOrder::DayFirst,
                    style if style.ends_with("MDY") => DateOrder::MonthFirst,
                    _ => return Err(Diagnostic::error(span, "a date style is 'DMY' or 'MDY'")),
                });
            }
            _ if IGNORED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {}
            _ => {
                let error = Diagnostic::error(name_span, format!("there is no setting `{name}`"));
                return Err(error
                    .help(format!("choose from {}", NAMES.join(", ")))
                    .suggest(name, NAMES));
            }
        }
        Ok(())
    }
}

pub(super) fn zone(name: &str, span: Span) -> Result<String> {
    let unknown = || {
        Diagnostic::error(span, format!("there is no time zone `{name}`"))
            .help("use a name such as 'Europe/Berlin'")
    };
    zone_named(name).map(|_| name.to_owned()).ok_or_else(unknown)
}

pub(super) fn epoch_unit(name: &str, span: Span) -> Result<EpochUnit> {
    match name.to_lowercase().as_str() {
        "s" | "ss" | "second" | "seconds" => Ok(EpochUnit::Seconds),
        "ms" | "millisecond" | "milliseconds" => Ok(EpochUnit::Millis),
        "us" | "µs" | "microsecond" | "microseconds" => Ok(EpochUnit::Micros),
        "ns" | "nanosecond" | "nanoseconds" => Ok(EpochUnit::Nanos),
        _ => Err(Diagnostic::unsupported(span, format!("the epoch unit `{name}`"))
            .help("choose from s, ms, us and ns")),
    }
}

/// A duration such as `5s` or `2 minutes`, which is not negative.
pub(super) fn duration(text: &str, span: Span) -> Result<Micros> {
    let invalid = |_| {
        Diagnostic::error(span, format!("`{text}` is not a duration"))
            .help("write one like `5s` or `2m`")
    };
    match length(text.parse().map_err(invalid)?, span)? {
        ..0 => Err(Diagnostic::error(span, format!("the duration `{text}` is negative"))),
        micros => Ok(micros),
    }
}

/// The length of an interval, with a month as 30 days.
pub(super) fn length(interval: Interval, span: Span) -> Result<Micros> {
    bounded(interval.nominal_micros(), span)
}

pub(super) fn bounded(micros: i128, span: Span) -> Result<Micros> {
    if micros.abs() > MAX_DURATION {
        return Err(Diagnostic::error(span, "this duration is longer than a thousand years"));
    }
    Ok(micros as Micros)
}

pub(super) fn positive(amount: i64, what: &str, span: Span) -> Result<i64> {
    if amount > 0 {
        Ok(amount)
    } else {
        Err(Diagnostic::error(span, format!("{what} must be greater than zero")))
    }
}
