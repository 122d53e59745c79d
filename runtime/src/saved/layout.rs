//! Carries a row over to a rule that selects other columns.

use super::{Encode, encoded_as};
use crate::row::{Unpack, take_array};
use crate::value::{Json, Numeric, Text};

/// How much of a row a value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// So many bytes.
    Fixed(u8),
    /// As much as a `Numeric` says.
    Numeric,
    /// As much as a `Text` says.
    Text,
    /// As much as a `Json` says.
    Json,
}

encoded_as! {
    (Width):
        |width| match *width {
            Width::Fixed(bytes) => bytes,
            Width::Numeric => 253,
            Width::Text => 254,
            Width::Json => 255,
        },
        |byte: u8| match byte {
            253 => Width::Numeric,
            254 => Width::Text,
            255 => Width::Json,
            bytes => Width::Fixed(bytes),
        };
}

impl Width {
    /// Removes a nullable value from the front of a row.
    fn take<'a>(self, row: &mut &'a [u8]) -> &'a [u8] {
        let whole = *row;
        match self {
            Self::Fixed(bytes) if take_array(row) == [1] => *row = &row[bytes.into()..],
            Self::Fixed(_) => {}
            Self::Numeric => _ = <Option<Numeric> as Unpack>::take(row),
            Self::Text => _ = <Option<Text> as Unpack>::take(row),
            Self::Json => _ = <Option<Json> as Unpack>::take(row),
        }
        &whole[..whole.len() - row.len()]
    }
}

/// A row with the columns `old` as one with `new`. Those that it lacks are null.
pub(super) fn convert(mut row: &[u8], old: &[(u64, Width)], new: &[(u64, Width)]) -> Vec<u8> {
    let values: Vec<_> = old.iter().map(|(_, width)| width.take(&mut row)).collect();
    let mut converted = Vec::new();
    for column in new {
        match old.iter().position(|other| other == column) {
            Some(index) => converted.extend_from_slice(values[index]),
            None => false.encode(&mut converted),
        }
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::{Pack, unpack};

    #[test]
    fn columns_move_and_new_ones_are_null() {
        let mut row = Vec::new();
        (Some(Text::new("kiln")), None::<i32>, Some(7.5_f64)).pack(&mut row);
        let old = [(1, Width::Text), (2, Width::Fixed(4)), (3, Width::Fixed(8))];
        let row = convert(&row, &old, &[old[2], (4, Width::Json), old[0]]);
        assert_eq!((Some(7.5_f64), None::<Json>, Some(Text::new("kiln"))), unpack(&row));
    }
}
