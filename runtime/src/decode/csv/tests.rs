use std::assert_matches;

use serde_json::{Value, json};

use super::*;
use crate::Context;
use crate::value::Datum;

const fn field(path: &'static [&'static str]) -> Field {
    Field { path, exact: false }
}

const READINGS: &[Field] = &[field(&["device_id"]), field(&["temp"])];
const WHOLE: &[Field] = &[field(&[])];

/// Each event's fields, and each reject's message, with their line numbers.
#[derive(Debug, Default, PartialEq)]
struct Read {
    events: Vec<(u32, Value)>,
    rejects: Vec<(u32, String)>,
    remarks: Vec<(Option<u32>, &'static str)>,
}

impl Read {
    fn values(&self) -> Value {
        self.events.iter().map(|(_, values)| values.clone()).collect()
    }
}

/// Offers the input a block at a time, and ends with `last`.
fn read_blocks(input: &[u8], fields: &[Field], block: usize, last: More) -> Result<Read, String> {
    let (mut format, mut batch, cx) =
        (CsvFormat::new(fields), Batch::default(), Context::default());
    let (mut read, mut line) = (Read::default(), 1);
    for (chunk, more) in
        input.chunks(block).map(|chunk| (chunk, More::Soon)).chain([(&[][..], last)])
    {
        batch.bytes.extend_from_slice(chunk);
        batch.filled = batch.bytes.len();
        batch.clear();
        let consumed = format.decode(&mut batch, more)?;
        for (index, record) in batch.records.iter().enumerate() {
            let value = |field| {
                let mut text = Vec::new();
                Datum::from(batch.event(index).json(field, &cx)).write_json(&mut text);
                // serde_json has no value for a number such as `1e999`.
                serde_json::from_slice(&text).unwrap_or_else(|_| json!({ "unparsed": text }))
            };
            read.events.push((line + record.line, (0..fields.len()).map(value).collect()));
        }
        read.rejects
            .extend(batch.malformed.iter().map(|bad| (line + bad.line, bad.message.clone())));
        let remarks = format.take_remarks().into_iter();
        read.remarks.extend(remarks.map(|it| (it.line.map(|own| line + own), it.message)));
        line += batch.lines;
        batch.bytes.truncate(batch.filled);
        batch.bytes.drain(..consumed);
    }
    assert!(last != More::Never || batch.bytes.is_empty(), "input was left over");
    Ok(read)
}

/// Reads the input, and checks that the size of its blocks makes no difference.
fn read(input: impl AsRef<[u8]>, fields: &[Field]) -> Result<Read, String> {
    let whole = read_blocks(input.as_ref(), fields, usize::MAX, More::Never);
    for block in [3, 61] {
        let text = String::from_utf8_lossy(input.as_ref());
        assert_eq!(read_blocks(input.as_ref(), fields, block, More::Never), whole, "{text:?}");
    }
    whole
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    for text in [
        "device_id,temp\na,21.5\nb,-3\n",
        "\u{feff}device_id,temp\r\na,21.5\r\nb,-3",
        "device_id,temp\ra,21.5\rb,-3\r",
        "device_id\ttemp\na\t21.5\nb\t-3\n",
        "device_id | temp\na | 21.5\nb | -3\n",
        "device_id;temp\na;21,5\nb;-3\n",
        "device_id;temp\na;21.5\nb;-3\n",
        "device_id\ttemp\na\t21,5\nb\t-3\n",
        "\"device_id\",\"temp\"\r\n\"a\",\"21.5\"\r\n\"\",\"\"\r\n\"b\",\"-3\"\r\n",
        "Device (ID),Temp °\na,21.5\nb,-3\n",
        "device_id,temp\n,°C\n,Avg\na,21.5\nb,-3\n",
        "sep=:\r\ndevice_id:temp\r\na:21.5\r\nb:-3\r\n",
        " Device ID , TEMP \na,  21.5\n \"b\" , \"-3\"\n",
        "Temp\n\nExported 3 May, by Ann\ndevice_id,temp\na,21.5\nb,-3\n",
        "Boiler log;;\n;;\nPlant;North;\ndevice_id;temp;\na;21,5;\n;;\n\nb;-3;\n;;;;\n",
        "device_id,temp\na,21.5,\nb,-3,\n",
        "device_id,temp,\na,21.5\nb,-3\n",
        "device_id,temp\na,21.5\ndevice_id,temp\nb,-3\n",
        "\"device_id\",\"temp\"\n\"1\",\"a\",21.5\n\"2\",\"b\",-3\n",
        ",device_id,temp\n0,a,21.5\n1,b,-3\n",
    ] {
        let named = read(text, READINGS).unwrap();
        assert_eq!(named.values(), json!([["a", 21.5], ["b", -3]]), "{text:?}");
        assert_eq!(named.rejects, [], "{text:?}");
    }
}

#[test]
fn text_that_is_not_utf8_is_windows_1252_with_one_warning() {
    let text = b"Ger\xe4t;temp\r\nK\xfchler \x80;1\r\nS\xc3\xbcd;2\r\n\"\xe9\"\"\";3\r\n\xe9";
    let read = read(text, &[field(&["gerät"])]).unwrap();
    assert_eq!(read.values(), json!([["Kühler €"], ["Süd"], ["é\""]]));
    assert_matches!(read.remarks[..], [(Some(1), message)] if message.contains("Windows-1252"));
}

#[test]
fn units_are_skipped_and_totals_kept_with_a_warning() {
    let logger = "TOA5,Mast,CR1000,4711\ntime,rpm\nTS,1/min\n,Avg\n2026-04-03 14:05,900\n";
    let logger = read(logger, WHOLE).unwrap();
    assert_eq!(logger.events, [(5, json!([{"time": "2026-04-03 14:05", "rpm": 900}]))]);
    assert_matches!(logger.remarks[..], [(Some(3), message)] if message.contains("units"));

    let totals = read("device_id,site,temp\na,x,n/a\nb,x,2\nTotal,,2\n", READINGS).unwrap();
    assert_eq!(totals.values(), json!([["a", "n/a"], ["b", 2], ["Total", 2]]));
    assert_matches!(totals.remarks[..], [(None, message)] if message.contains("totals"));
}

#[test]
fn a_comma_between_thousands_is_no_decimal_mark() {
    for text in ["device_id;temp\na;1,200\nb;0.5\n", "device_id\ttemp\na\t1,200\nb\t0.5\n"] {
        assert_eq!(read(text, READINGS).unwrap().values(), json!([["a", "1,200"], ["b", 0.5]]));
    }
}

#[test]
fn a_column_without_a_name_of_its_own_goes_by_its_position() {
    let fields = [field(&["column1"]), field(&["v_3"]), field(&["V+"])];
    assert_eq!(read(",v,v,V-\n1,2,3,4\n", &fields).unwrap().values(), json!([[1, 3, null]]));
}

#[test]
fn plain_rows_read_as_the_careful_way_reads_them() {
    let mut random = fastrand::Rng::with_seed(3);
    for (separator, first) in [(",", "1.5"), (";", "1,5"), (";", "1"), ("\t", "1.5")] {
        let mut text = format!("device_id{separator}temp\n");
        text += &format!("a{separator}{first}\n").repeat(32);
        for _ in 0..2000 {
            for end in [separator, random.choice(["\n", "\r\n", "\r"]).unwrap()] {
                let quote = if random.usize(..8) == 0 { "\"" } else { "" };
                let letters = random.choice(["0019.", "01.-e", "01.-e,/: é\""]).unwrap();
                let letters: Vec<_> = letters.chars().collect();
                let cell: String =
                    (0..random.usize(..10)).filter_map(|_| random.choice(&letters)).collect();
                text.extend([quote, &cell, quote, end]);
            }
        }
        // One byte that is not UTF-8 takes a whole batch the careful way.
        let [plain, careful] = [&b"Log\n"[..], b"L\xf6g\n"].map(|title| {
            let input = [title, text.as_bytes()].concat();
            let read = read_blocks(&input, READINGS, usize::MAX, More::Never).unwrap();
            (read.events, read.rejects)
        });
        assert_eq!(plain, careful);
    }
}

#[test]
fn cells_have_kinds() {
    let text = "v,w\n007,x\n1e3,x\n,x\nTRUE,x\n\" a,\"\"b\"\"\nc\",x\n5\" pipe,x\n\"1,5\",x\n";
    let values = json!([["007"], [1e3], [null], ["TRUE"], [" a,\"b\"\nc"], ["5\" pipe"], ["1,5"]]);
    let read = read(text, &[field(&["v"])]).unwrap();
    assert_eq!(read.values(), values);
    assert_eq!(read.events[5].0, 8);
}

#[test]
fn the_whole_row_is_an_object() {
    let read = read("Title;;;;\na;;a;b;\n1,5;x;\"q\"\"\";;\n", WHOLE).unwrap();
    assert_eq!(read.values(), json!([[{"a_1": 1.5, "column2": "x", "a_3": "q\"", "b": null}]]));
}

#[test]
fn the_closest_name_wins_and_a_tie_is_refused() {
    let fields = [field(&["temp"]), field(&["gps", "lat"]), Field { path: &["ID"], exact: true }];
    assert_eq!(
        read("TEMP,temp,GPS.lat,id\n1,2,3,4\n", &fields).unwrap().values(),
        json!([[2, 3, null]])
    );
    assert_eq!(
        read("Temp,TEMP\n1,2\n", &fields).unwrap_err(),
        "`temp` could be column 1 (`Temp`) or column 2 (`TEMP`); rename one of them"
    );
}

#[test]
fn a_bad_row_costs_only_itself() {
    for (row, cause) in [
        (&b"x,21,5"[..], "the row has 3 cells and the header has 2"),
        (b"x,21,", "the row has 3 cells"),
        (b"x", "the row has 1 cell and"),
        (b"\"x,1", "a quote is not closed"),
        (b"x,\"1", "a quote is not closed"),
        (b"\"x\"y,1", "text follows a closing quote"),
    ] {
        let read =
            read([b"device_id,temp\na,1\n", row, b"\nb,2\n\"c\",3\n"].concat(), READINGS).unwrap();
        assert_eq!(read.values(), json!([["a", 1], ["b", 2], ["c", 3]]));
        assert!(
            matches!(&read.rejects[..], [(3, message)] if message.starts_with(cause)),
            "{read:?}"
        );
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    let short_header = read("device_id,temp\n1,a,20\n2,b,21\n", READINGS).unwrap();
    assert_eq!((short_header.events.len(), short_header.rejects.len()), (0, 2));
    assert!(short_header.rejects[0].1.ends_with("each column needs a name"));

    let thousands = read("device_id;temp\na;1.234,5\nb;1.234\n", READINGS).unwrap();
    assert_eq!(thousands.values(), json!([["a", 1234.5]]));
    assert!(thousands.rejects[0].1.contains("thousands"));

    assert!(read("a,1\nb,2\n", READINGS).unwrap_err().contains("add a header row"));
    assert!(read(b"PK\x03\x04\0\0", READINGS).unwrap_err().contains("not text"));
    assert_eq!(read("\n,,\n", READINGS), Ok(Read::default()));
}

#[test]
fn a_value_that_spells_a_field_is_not_the_header() {
    let read = read("metric,state\nflow,1\nflow,2\ntemp,ok\n", READINGS).unwrap();
    assert_eq!(read.events.len(), 3);
}

#[test]
fn a_quiet_source_does_not_wait() {
    let live =
        |text: &str| read_blocks(text.as_bytes(), READINGS, 99, More::Later).unwrap().values();
    assert_eq!(live("Log\ndevice_id,temp\ra,1\rb,2"), json!([["a", 1]]));
    assert_eq!(
        live("device_id,temp\na,1\n\"x,2\nb,3\nc,4\n"),
        json!([["a", 1], ["b", 3], ["c", 4]])
    );
}

#[test]
fn rows_after_one_that_is_too_long_are_read() {
    let rows = "a,1\n".repeat(40);
    let long = "x".repeat(MAX_EVENT_BYTES + (3 << 20));
    for bad in [format!("{long},1"), format!("\"b,1\n{long}")] {
        let text = format!("device_id,temp\n{rows}{bad}\nz,2\n");
        let read = read_blocks(text.as_bytes(), READINGS, 9 << 20, More::Never).unwrap();
        assert_eq!(read.events.last(), Some(&(42 + bad.lines().count() as u32, json!(["z", 2]))));
        assert_eq!(read.rejects.len(), bad.lines().count());
    }
}

#[test]
fn what_another_writer_wrote_is_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let separator = random.choice(*b",;\t|").unwrap();
        let terminator = random.choice(*b"\n\r").unwrap();
        let mut writer = csv_core::WriterBuilder::new()
            .delimiter(separator)
            .terminator(if random.bool() {
                csv_core::Terminator::CRLF
            } else {
                csv_core::Terminator::Any(terminator)
            })
            .build();
        let mut cell = || {
            let inside: String = (0..random.usize(..6))
                .filter_map(|_| random.choice("a1é ,;|\t\"\n\r".chars().collect::<Vec<_>>()))
                .collect();
            format!("<{inside}>")
        };
        let rows: Vec<_> = (0..40).map(|_| [cell(), cell()]).collect();
        let (mut text, mut len) = (vec![0; 4096], 0);
        for [first, second] in [["device_id".into(), "temp".into()]].iter().chain(&rows) {
            len += writer.field(first.as_bytes(), &mut text[len..]).2;
            len += writer.delimiter(&mut text[len..]).1;
            len += writer.field(second.as_bytes(), &mut text[len..]).2;
            len += writer.terminator(&mut text[len..]).1;
        }
        assert_eq!(read(&text[..len], READINGS).unwrap().values(), json!(rows));
    }
}

#[test]
fn any_bytes_read_alike_in_any_blocks() {
    let mut random = fastrand::Rng::with_seed(2);
    let start = format!("device_id,temp\n{}", "a,1\n".repeat(32));
    for _ in 0..150 {
        let noise: Vec<_> = (0..random.usize(..150))
            .filter_map(|_| random.choice(*b"a1.,,;\"\" \n\n\r\xff"))
            .collect();
        let read =
            read([start.as_bytes(), &noise].concat(), &[field(&["temp"]), field(&[])]).unwrap();
        assert!(read.events.len() >= 32);
        // With no header to go by, it may be refused but must not panic.
        read_blocks(&noise, WHOLE, 7, More::Never).ok();
    }
}

#[test]
fn text_that_looks_like_a_number_stays_as_it_is_among_decimal_commas() {
    let bytes = b"device_id;temp\n1,5;20,5\n1.234;21,5\n".to_vec();
    let (mut batch, cx) =
        (Batch { filled: bytes.len(), bytes, ..Batch::default() }, Context::default());
    CsvFormat::new(READINGS).with_text(&[0]).decode(&mut batch, More::Never).unwrap();
    let row = |index| {
        let event = batch.event(index);
        (event.column::<crate::value::Text>(0, "", &cx).unwrap().as_str(), event.column(1, "", &cx))
    };
    assert_eq!([row(0), row(1)], [("1,5", Some(20.5)), ("1.234", Some(21.5))]);
}
