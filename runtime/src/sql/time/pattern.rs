//! The two notations for laying out a date: Postgres's, and the one that derives from Java's.

/// One element of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Literal(u8),
    /// A field with at least this many digits.
    Number(Field, usize),
    /// The first letters of a name, padded with spaces to a width.
    Name {
        of: Named,
        letters: usize,
        width: usize,
        case: Case,
    },
    /// This many digits of the second's fraction, behind a point if `point`.
    Fraction {
        digits: usize,
        point: bool,
    },
    /// The offset's sign and hours, then its minutes behind a separator, if there is one.
    Offset {
        separator: Option<&'static str>,
        utc_as_z: bool,
    },
    /// The offset's minutes.
    OffsetMinutes,
    /// A name such as `CEST`.
    Zone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Year,
    ShortYear,
    IsoYear,
    ShortIsoYear,
    Quarter,
    Month,
    IsoWeek,
    DayOfYear,
    Day,
    Weekday,
    IsoWeekday,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Named {
    Month,
    Weekday,
    HalfOfDay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Upper,
    Lower,
    Usual,
}

/// A way of writing patterns.
pub(super) struct Notation {
    /// No code comes after one that is its prefix.
    codes: &'static [(&'static str, Piece)],
    /// What literal text is put between.
    quote: u8,
    /// Whether a code matches in any letter case, and gives its case to a name.
    any_case: bool,
}

/// The length of the longest name of a month or a weekday.
const FULL: usize = 9;

const fn name(of: Named, letters: usize, width: usize) -> Piece {
    Piece::Name { of, letters, width, case: Case::Usual }
}

const fn offset(separator: Option<&'static str>, utc_as_z: bool) -> Piece {
    Piece::Offset { separator, utc_as_z }
}

pub(super) const POSTGRES: Notation = Notation {
    quote: b'"',
    any_case: true,
    codes: &[
        ("YYYY", Piece::Number(Field::Year, 4)),
        ("YY", Piece::Number(Field::ShortYear, 2)),
        ("MM", Piece::Number(Field::Month, 2)),
        ("MI", Piece::Number(Field::Minute, 2)),
        ("DDD", Piece::Number(Field::DayOfYear, 3)),
        ("DD", Piece::Number(Field::Day, 2)),
        ("HH24", Piece::Number(Field::Hour, 2)),
        ("HH12", Piece::Number(Field::Hour12, 2)),
        ("HH", Piece::Number(Field::Hour12, 2)),
        ("SS", Piece::Number(Field::Second, 2)),
        ("MS", Piece::Fraction { digits: 3, point: false }),
        ("US", Piece::Fraction { digits: 6, point: false }),
        ("MONTH", name(Named::Month, FULL, FULL)),
        ("MON", name(Named::Month, 3, 0)),
        ("DAY", name(Named::Weekday, FULL, FULL)),
        ("DY", name(Named::Weekday, 3, 0)),
        ("D", Piece::Number(Field::Weekday, 1)),
        ("AM", name(Named::HalfOfDay, 2, 0)),
        ("PM", name(Named::HalfOfDay, 2, 0)),
        ("IYYY", Piece::Number(Field::IsoYear, 4)),
        ("IY", Piece::Number(Field::ShortIsoYear, 2)),
        ("IW", Piece::Number(Field::IsoWeek, 2)),
        ("ID", Piece::Number(Field::IsoWeekday, 1)),
        ("Q", Piece::Number(Field::Quarter, 1)),
        ("TZH", offset(None, false)),
        ("TZM", Piece::OffsetMinutes),
        ("TZ", Piece::Zone),
    ],
};

/// eKuiper's codes and StreamSQL's, which agree wherever both have one.
pub(super) const JAVA: Notation = Notation {
    quote: b'\'',
    any_case: false,
    codes: &[
        ("yyyy", Piece::Number(Field::Year, 4)),
        ("YYYY", Piece::Number(Field::Year, 4)),
        ("yy", Piece::Number(Field::ShortYear, 2)),
        ("YY", Piece::Number(Field::ShortYear, 2)),
        ("MMMM", name(Named::Month, FULL, 0)),
        ("MMM", name(Named::Month, 3, 0)),
        ("MM", Piece::Number(Field::Month, 2)),
        ("MI", Piece::Number(Field::Minute, 2)),
        ("M", Piece::Number(Field::Month, 1)),
        ("dd", Piece::Number(Field::Day, 2)),
        ("DD", Piece::Number(Field::Day, 2)),
        ("d", Piece::Number(Field::Day, 1)),
        ("HH", Piece::Number(Field::Hour, 2)),
        ("H", Piece::Number(Field::Hour, 1)),
        ("hh", Piece::Number(Field::Hour12, 2)),
        ("h", Piece::Number(Field::Hour12, 1)),
        ("mm", Piece::Number(Field::Minute, 2)),
        ("m", Piece::Number(Field::Minute, 1)),
        ("ss", Piece::Number(Field::Second, 2)),
        ("s", Piece::Number(Field::Second, 1)),
        (".SSSSSS", Piece::Fraction { digits: 6, point: true }),
        (".SSS", Piece::Fraction { digits: 3, point: true }),
        ("SSSSSS", Piece::Fraction { digits: 6, point: true }),
        ("SSS", Piece::Fraction { digits: 3, point: true }),
        ("SS", Piece::Number(Field::Second, 2)),
        ("EEEE", name(Named::Weekday, FULL, 0)),
        ("EEE", name(Named::Weekday, 3, 0)),
        ("a", name(Named::HalfOfDay, 2, 0)),
        ("z", Piece::Zone),
        ("Z", offset(Some(""), false)),
        ("XXX", offset(Some(":"), true)),
        ("XX", offset(Some(""), true)),
        ("X", offset(None, true)),
    ],
};

impl Notation {
    /// The pieces of a pattern.
    pub fn pieces(&self, mut rest: &[u8]) -> impl Iterator<Item = Piece> {
        let mut is_quoted = false;
        std::iter::from_fn(move || {
            while rest.first() == Some(&self.quote) {
                is_quoted = !is_quoted;
                rest = &rest[1..];
            }
            if !is_quoted && let Some((piece, after)) = self.code(rest) {
                rest = after;
                return Some(piece);
            }
            let ([b'\\', byte, after @ ..] | [byte, after @ ..]) = rest else { return None };
            rest = after;
            Some(Piece::Literal(*byte))
        })
    }

    /// The code that a text starts with, and what follows it.
    fn code<'a>(&self, text: &'a [u8]) -> Option<(Piece, &'a [u8])> {
        let (is_padded, text) = match text {
            [b'F' | b'f', b'M' | b'm', text @ ..] if self.any_case => (false, text),
            _ => (true, text),
        };
        self.codes.iter().find_map(|(code, piece)| {
            let (found, after) = text.split_at_checked(code.len())?;
            let piece = if self.any_case {
                found
                    .eq_ignore_ascii_case(code.as_bytes())
                    .then(|| piece.as_written(found, is_padded))
            } else {
                (found == code.as_bytes()).then_some(*piece)
            };
            Some((piece?, after))
        })
    }
}

impl Piece {
    fn as_written(self, code: &[u8], is_padded: bool) -> Self {
        match self {
            Self::Number(field, _) if !is_padded => Self::Number(field, 1),
            Self::Name { of, letters, width, .. } => {
                let case = match code {
                    [b'a'..=b'z', ..] => Case::Lower,
                    [_, b'a'..=b'z', ..] => Case::Usual,
                    _ => Case::Upper,
                };
                Self::Name { of, letters, width: if is_padded { width } else { 0 }, case }
            }
            _ => self,
        }
    }
}
