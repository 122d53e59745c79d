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
                serde_json::from_slice::<Value>(&text).unwrap()
            };
            read.events.push((line + record.line, (0..fields.len()).map(value).collect()));
        }
        read.rejects
            .extend(batch.malformed.iter().map(|bad| (line + bad.line, bad.message.clone())));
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
    assert_eq!(read.values(), json!([[{"a": 1.5, "column2": "x", "a_3": "q\"", "b": null}]]));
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
        (b"K\xfchler,1", "cell 1 is not UTF-8"),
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
        let terminator = random.choice([b'\n', b'\r']).unwrap();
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
