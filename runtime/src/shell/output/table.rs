//! A query's rows as psql prints them.

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

use super::{Named, is_spread};
use crate::pipeline::Column;
use crate::shell::report::printable;
use crate::value::{Datum, Json};

const NULL: &str = "NULL";

/// The rows of a query, held until it ends because the widths depend on all of them.
#[derive(Default)]
pub(super) struct Table {
    columns: Vec<Cells>,
    rows: usize,
}

/// One column.
struct Cells {
    name: String,
    texts: Vec<String>,
    is_numeric: bool,
}

impl Cells {
    fn new(name: String) -> Self {
        Self { name, texts: Vec::new(), is_numeric: false }
    }
}

impl Table {
    pub fn add(&mut self, row: Vec<Named<'_>>, zone: &TimeZone) {
        for Named { name, value, .. } in row {
            let name = printable(name.as_str());
            // Several columns may have one name.
            let is_free = |column: &Cells| column.name == name && column.texts.len() <= self.rows;
            let index = self.columns.iter().position(is_free).unwrap_or_else(|| {
                self.columns.push(Cells::new(name));
                self.columns.len() - 1
            });
            let column = &mut self.columns[index];
            let mut text = Vec::new();
            match value {
                Datum::Null => text.extend_from_slice(NULL.as_bytes()),
                value => value.write_text(&mut text, zone),
            }
            column.is_numeric |= matches!(
                value,
                Datum::Int(_)
                    | Datum::Real(_)
                    | Datum::Float(_)
                    | Datum::Numeric(_)
                    | Datum::Json(Json::Int(_) | Json::Float(_) | Json::Number(_))
            );
            column.texts.resize(self.rows, NULL.into());
            column.texts.push(printable(&String::from_utf8_lossy(&text)));
        }
        self.rows += 1;
    }

    pub fn write(self, declared: &[Column], out: &mut Vec<u8>) {
        let Self { mut columns, rows } = self;
        if rows == 0 {
            let named = declared.iter().filter(|column| !is_spread(column));
            columns = named.map(|column| Cells::new(printable(column.name))).collect();
        }
        let width = |column: &Cells| {
            column.texts.iter().fold(column.name.width(), |most, text| most.max(text.width()))
        };
        columns.iter_mut().for_each(|column| column.texts.resize(rows, NULL.into()));
        let widths: Vec<_> = columns.iter().map(width).collect();
        let mut write_line = |joint: &str, cell: &dyn Fn(&Cells, usize) -> String| {
            let cells: Vec<_> =
                columns.iter().zip(&widths).map(|(column, width)| cell(column, *width)).collect();
            // With no columns there is still a rule above the rows.
            let line =
                if cells.is_empty() && joint == "+" { "--".into() } else { cells.join(joint) };
            out.extend_from_slice(line.trim_end().as_bytes());
            out.push(b'\n');
        };
        write_line("|", &|column, width| pad(&column.name, width, |spare| spare / 2));
        write_line("+", &|_, width| "-".repeat(width + 2));
        for row in 0..rows {
            write_line("|", &|column, width| {
                pad(&column.texts[row], width, |spare| if column.is_numeric { spare } else { 0 })
            });
        }
        out.extend_from_slice(
            format!("({rows} {})\n\n", if rows == 1 { "row" } else { "rows" }).as_bytes(),
        );
    }
}

/// Text in a cell of `width`, with `left` of the spare room before it.
fn pad(text: &str, width: usize, left: impl Fn(usize) -> usize) -> String {
    let spare = width - text.width();
    format!(" {}{text}{} ", " ".repeat(left(spare)), " ".repeat(spare - left(spare)))
}
