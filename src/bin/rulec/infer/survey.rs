//! What the values of one field have been. The runtime's own conversions say what each one fits.

use indexmap::IndexMap;
use rulec_runtime::Context;
use rulec_runtime::decode::is_number;
use rulec_runtime::sql::cast::FromJson;
use rulec_runtime::value::{DateOrder, Json, Number, Text, Time, Timestamptz, zone_named};

/// The most members of one object that are told apart.
pub const MAX_MEMBERS: usize = 1000;
/// What is nested deeper is left as JSON.
const MAX_DEPTH: usize = 8;
const EXAMPLE_CHARS: usize = 40;

/// Reads `03/04/2026` day first and month first, each in UTC and in another zone.
pub struct Readers {
    utc: [Context; 2],
    elsewhere: [Context; 2],
}

impl Default for Readers {
    fn default() -> Self {
        let readers = |zone| {
            let zone = zone_named(zone).expect("an offset is a zone");
            [DateOrder::DayFirst, DateOrder::MonthFirst]
                .map(|order| Context::new(zone.clone()).with_date_order(Some(order)))
        };
        Self { utc: readers("+00"), elsewhere: readers("+01") }
    }
}

/// Counts of a field's values other than null. One value may be in several.
#[derive(Default)]
pub struct Survey {
    pub values: u64,
    pub booleans: u64,
    /// Numbers, and texts that are one.
    pub numbers: u64,
    /// Those written without a fraction or exponent.
    pub integers: u64,
    /// Those of them that are in quotes or beyond 64 bits, as identifiers are.
    pub codes: u64,
    /// `NaN` and the infinities.
    pub non_finite: u64,
    pub times_of_day: u64,
    /// Dates, with or without a time, that read alike in either order of day and month.
    pub dates: u64,
    pub day_first_dates: u64,
    pub month_first_dates: u64,
    /// Dates that have a time.
    pub instants: u64,
    /// Instants that state their offset from UTC, or their zone.
    pub zoned: u64,
    pub objects: u64,
    pub arrays: u64,
    /// The least and the greatest number.
    pub range: Option<(f64, f64)>,
    /// How often a number or date was greater than the one before.
    pub rises: u64,
    previous: Option<f64>,
    /// The first text.
    pub example: Option<String>,
    /// The first text that is neither a number nor a date.
    pub word: Option<String>,
    pub members: IndexMap<String, Survey>,
    /// Whether objects had more members than `members` has.
    pub has_more_members: bool,
    pub elements: Option<Box<Survey>>,
}

impl Survey {
    pub fn add(&mut self, value: Option<Json<'_>>, depth: usize, readers: &Readers, cx: &Context) {
        let Some(value) = value else { return };
        self.values += 1;
        match value {
            Json::Bool(_) => self.booleans += 1,
            Json::Text(text) => self.add_text(text, readers, cx),
            Json::Array(_) => {
                self.arrays += 1;
                for element in value.elements(cx).filter(|_| depth < MAX_DEPTH) {
                    self.elements.get_or_insert_default().add(element, depth + 1, readers, cx);
                }
            }
            Json::Object(_) => {
                self.objects += 1;
                for (name, value) in value.members(cx).filter(|_| depth < MAX_DEPTH) {
                    if let Some(member) = self.member(name.as_str()) {
                        member.add(value, depth + 1, readers, cx);
                    }
                }
            }
            Json::Number(digits) => self.add_number(digits, false),
            Json::Int(_) | Json::Float(_) => unreachable!("input keeps its spelling"),
        }
    }

    /// Whether all the values, of which there are some, are among those counted.
    pub fn all(&self, count: u64) -> bool {
        self.values > 0 && count == self.values
    }

    fn member(&mut self, name: &str) -> Option<&mut Self> {
        if !self.members.contains_key(name) {
            self.has_more_members = self.members.len() == MAX_MEMBERS;
            if !self.has_more_members {
                self.members.insert(name.to_owned(), Self::default());
            }
        }
        self.members.get_mut(name)
    }

    fn add_number(&mut self, digits: Text<'_>, is_quoted: bool) {
        let number = Json::Number(digits).number();
        let Some(float) = number.map(Number::to_f64).filter(|float| float.is_finite()) else {
            return;
        };
        self.numbers += 1;
        if !digits.as_str().contains(['.', 'e', 'E']) {
            self.integers += 1;
            self.codes += u64::from(is_quoted || !matches!(number, Some(Number::Int(_))));
        }
        let (least, greatest) = self.range.unwrap_or((float, float));
        self.range = Some((least.min(float), greatest.max(float)));
        self.follow(float);
    }

    fn add_text(&mut self, text: Text<'_>, readers: &Readers, cx: &Context) {
        self.example.get_or_insert_with(|| excerpt(text));
        let spelling = text.as_str().trim_ascii();
        if is_number(text.as_bytes()) {
            return self.add_number(text, true);
        }
        match f64::from_json(Json::Text(text), cx) {
            Ok(float) if !float.is_finite() => self.non_finite += 1,
            // `+1.5` and `.5` are measurements, and `007` is a name.
            Ok(float) if spelling.contains('.') => {
                self.add_number(Text::new(&format!("{float:e}")), true);
            }
            Err(_) if self.add_date(text, readers) => {}
            _ => {
                let is = |word: &str| word.eq_ignore_ascii_case(spelling);
                self.booleans += u64::from(is("true") || is("false"));
                self.times_of_day +=
                    u64::from(spelling.contains(':') && spelling.parse::<Time>().is_ok());
                self.word.get_or_insert_with(|| excerpt(text));
            }
        }
    }

    /// Counts the text if it is a date, and says whether it is.
    fn add_date(&mut self, text: Text<'_>, readers: &Readers) -> bool {
        let (bytes, utc) = (text.as_bytes(), readers.utc[0].zone());
        let read = |cx: &Context| Timestamptz::parse_in(bytes, cx).ok();
        let unordered = Timestamptz::parse(bytes, utc).ok();
        let [day_first, month_first] =
            readers.utc.each_ref().map(|cx| unordered.or_else(|| read(cx)));
        let Some(instant) = day_first.or(month_first) else { return false };
        self.dates += u64::from(unordered.is_some());
        self.day_first_dates += u64::from(day_first.is_some());
        self.month_first_dates += u64::from(month_first.is_some());
        let has_time = instant.to_local(utc).time() != Time::MIDNIGHT;
        self.instants += u64::from(has_time || bytes.contains(&b':'));
        self.zoned += u64::from(readers.elsewhere.iter().find_map(read) == Some(instant));
        self.follow(instant.0 as f64);
        true
    }

    fn follow(&mut self, value: f64) {
        self.rises += u64::from(self.previous.replace(value).is_some_and(|last| value > last));
    }
}

/// The start of a text in quotes, with no line end or other control character.
fn excerpt(text: Text<'_>) -> String {
    let start: String = text.as_str().chars().take(EXAMPLE_CHARS).collect();
    let cut = if start.len() < text.as_bytes().len() { "…" } else { "" };
    format!("{:?}", start + cut)
}
