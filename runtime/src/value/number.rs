//! Booleans, integers and floats as values.

use std::cmp::Ordering;

use super::Value;
use crate::row::{Packer, take_array};

macro_rules! little_endian {
    () => {
        #[inline(always)]
        fn write(self, row: &mut Packer<'_>) -> Option<()> {
            row.put(self.to_le_bytes())
        }

        #[inline]
        fn read(row: &mut &[u8]) -> Self {
            Self::from_le_bytes(take_array(row))
        }
    };
}

macro_rules! integer {
    ($($type:ty),*) => {$(
        impl Value<'_> for $type {
            little_endian!();

            #[inline]
            fn compare(self, other: Self) -> Ordering {
                self.cmp(&other)
            }

            #[inline]
            fn write_key(self, key: &mut Vec<u8>) {
                key.extend_from_slice(&(self ^ Self::MIN).to_be_bytes());
            }
        }
    )*};
}

integer!(i16, i32, i64);

macro_rules! float {
    ($($type:ty),*) => {$(
        /// As in Postgres, NaN equals itself and is above every number.
        impl Value<'_> for $type {
            little_endian!();

            #[inline]
            fn compare(self, other: Self) -> Ordering {
                // Unlike `partial_cmp`, this leaves one branch where one order is asked for.
                match (self < other, self > other) {
                    (true, _) => Ordering::Less,
                    (_, true) => Ordering::Greater,
                    _ => self.is_nan().cmp(&other.is_nan()),
                }
            }

            #[inline]
            fn write_key(self, key: &mut Vec<u8>) {
                // Adding zero makes the two zeros one.
                let canonical = if self.is_nan() { Self::NAN.abs() } else { self + 0.0 };
                let ordered = if canonical < 0.0 { !canonical.to_bits() } else { (-canonical).to_bits() };
                key.extend_from_slice(&ordered.to_be_bytes());
            }
        }
    )*};
}

float!(f32, f64);

impl Value<'_> for bool {
    #[inline]
    fn compare(self, other: Self) -> Ordering {
        self.cmp(&other)
    }

    #[inline(always)]
    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        row.put([u8::from(self)])
    }

    #[inline]
    fn read(row: &mut &[u8]) -> Self {
        take_array(row) == [1]
    }

    #[inline]
    fn write_key(self, key: &mut Vec<u8>) {
        key.push(u8::from(self));
    }
}
