//! The shell as a generated binary uses it.
#![cfg(feature = "shell")]

mod harness;
mod threads;

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use harness::{Folder, TestClock, Writer, column, input, manifest, output};
use rulec_runtime::pipeline::ColumnStyle::{Plain, Sparse, Spread};
use rulec_runtime::pipeline::InputKind::{Reference, Stream};
use rulec_runtime::pipeline::OutputKind::{Query, Rule, View};
use rulec_runtime::pipeline::{Column, Input, Manifest, Output};
use rulec_runtime::shell::Status;

const READINGS: &[Input] = &[input("readings", Stream)];
const PAIR: &[Column] = &[column("at", Plain), column("value", Plain)];
const HOT: Output = output("hot", Rule, PAIR);
const ONE: Manifest = manifest(READINGS, &[HOT]);
const MANY: Manifest = manifest(
    &[input("left", Stream), input("right", Stream), input("limits", Reference)],
    &[output("values", Rule, &[column("value", Plain)])],
);
const STAR: Manifest =
    manifest(READINGS, &[output("all", Rule, &[column("*", Spread), column("at", Sparse)])]);
const SHARED: Manifest = manifest(
    READINGS,
    &[
        HOT,
        Output { changing: true, ..output("totals", Rule, &[column("value", Sparse)]) },
        output("recent", View, PAIR),
    ],
);
const EVENTS: &str = "{\"at\":1,\"value\":2.5}\n{\"at\":2,\"value\":\"é\"}\n";
const CSV: &str = "at,value\n1,2.5\n2,é\n";

#[test]
fn every_kind_of_input_gives_the_same_rows() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CSV.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}\n {EVENTS}");
    let files: [(_, &dyn AsRef<[u8]>); _] = [
        ("a.jsonl", &EVENTS),
        ("a.log", &marked),
        ("a.CSV", &CSV),
        ("a=b.txt", &CSV),
        ("a.csv.gz", &gzip),
        ("wide.txt", &utf16),
    ];
    let folder = Folder::with(&files);
    let from_files = files.map(|(name, _)| folder.run(&ONE, &format!("--input @{name}")));
    let from_pipes = [EVENTS, CSV].map(|text| folder.pipe(&ONE, "", text.as_bytes()));
    for run in from_files.iter().chain(&from_pipes) {
        assert_eq!((run.status, &*run.stdout, &*run.stderr), (Status::Done, EVENTS, ""));
    }
    let in_turn = folder.run(&ONE, "--input READINGS=@a.CSV --input readings=@a.jsonl");
    assert_eq!(in_turn.stdout, EVENTS.repeat(2));
}

#[test]
fn wrong_arguments_change_no_file() {
    const UNTIMED: &[Input] = &[Input { needs_arrival_time: true, ..input("readings", Stream) }];
    const BY_ARRIVAL: Manifest = manifest(UNTIMED, &[HOT]);
    let folder = Folder::with(&[("in.jsonl", &EVENTS), ("old.csv", &"kept")]);
    for (manifest, args, cause) in [
        (ONE, "--input @none.csv", "cannot read @none.csv"),
        (ONE, "--input @", "is a directory"),
        (ONE, "--input redings=@in.jsonl", "did you mean `readings`?"),
        (ONE, "--output other=-", "the outputs are `hot`"),
        (ONE, "--input @./old.csv", "both read and written"),
        (ONE, "--input - --input -", "only one `--input`"),
        (ONE, "--rejects @old.csv", "would mix rejects with results"),
        (ONE, "--output @new.csv --rejects @none/r", "cannot write @none/r"),
        (ONE, "--input-format xml", "possible values"),
        (MANY, "--input left=@in.jsonl", "`right` has no input"),
        (MANY, "--input @in.jsonl", "say which of `left`, `right`"),
        (SHARED, "", "cannot share one CSV"),
        (BY_ARRIVAL, "--input @in.jsonl", "`--event-time FIELD`"),
    ] {
        let run = folder.run(&manifest, &format!("--output @old.csv {args}"));
        assert_eq!(run.status, Status::Refused, "{args}");
        assert!(run.stderr.contains(cause), "{args}: {}", run.stderr);
        assert_eq!((folder.read("old.csv"), folder.read("new.csv")), (Some("kept".into()), None));
    }
}

#[test]
fn help_lists_the_inputs_and_outputs() {
    let help = Folder::with(&[]).run(&MANY, "--help").stdout;
    let lists = "Inputs:\n  left    stream\n  right   stream\n  limits  table\n\nOutputs:\n  values  rule\n";
    assert!(help.ends_with(lists), "{help}");
}

#[test]
fn tables_load_first_and_files_merge_by_time() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut file = || {
        let mut times: Vec<_> = (0..4000).map(|_| random.u32(1..3000)).collect();
        times.sort_unstable();
        let text: String =
            times.iter().map(|at| format!("{{\"at\":{at},\"value\":{at}}}{:50}\n", "")).collect();
        (times, text)
    };
    let (left, right) = (file(), file());
    let folder = Folder::with(&[("l", &left.1), ("r", &right.1), ("t", &"at,value\n9999,0\n")]);
    let run =
        folder.run(&MANY, "--input left=@l --input right=@r --input limits=@t --output-format csv");
    let mut all = [vec![0], left.0, right.0].concat();
    all.sort_unstable();
    assert_eq!(
        run.stdout.lines().skip(1).map(|line| line.parse().unwrap()).collect::<Vec<u32>>(),
        all
    );
}

#[test]
fn an_event_may_be_longer_than_a_block() {
    let text = format!("{EVENTS}{{\"at\":3,\"value\":\"{}\"}}\n{EVENTS}", "x".repeat(700_000));
    let folder = Folder::with(&[("in", &text)]);
    assert!(folder.run(&ONE, "--input @in").stdout == text);
    assert!(folder.pipe(&ONE, "", io::Cursor::new(text.clone())).stdout == text);
}

#[test]
fn each_format_is_written() {
    let folder = Folder::with(&[("old.csv", &"x".repeat(99))]);
    assert_eq!(folder.pipe(&ONE, "--output @old.csv", EVENTS.as_bytes()).stdout, "");
    assert_eq!(folder.read("old.csv").unwrap(), CSV);
    let named = "--output hot=@a.tsv --output HOT=@a.json";
    folder.pipe(&ONE, named, EVENTS.as_bytes());
    assert_eq!(folder.read("a.tsv").unwrap(), CSV.replace(',', "\t"));
    assert_eq!(
        folder.read("a.json").unwrap(),
        format!("[\n{}]\n", EVENTS.replacen('\n', ",\n", 1))
    );
    folder.run(&ONE, named);
    assert_eq!(
        [folder.read("a.tsv").unwrap(), folder.read("a.json").unwrap()],
        ["at\tvalue\n", "[]\n"]
    );
}

#[test]
fn text_in_csv_stays_text() {
    let values = r#"-5 "-5" "=1+1" "@a" "a;=b" "say\"" "" null true [1,2]"#;
    let events: String =
        values.split(' ').map(|value| format!("{{\"at\":1,\"value\":{value}}}")).collect();
    let run = Folder::with(&[]).pipe(&ONE, "--output-format csv", io::Cursor::new(events));
    let cells: Vec<_> = run.stdout.lines().skip(1).map(|line| &line[2..]).collect();
    assert_eq!(cells.join(" "), r#"-5 -5 '=1+1 '@a "a;=b" "say""" ""  true "[1,2]""#);
}

#[test]
fn shared_and_changing_rows_are_marked() {
    let folder = Folder::with(&[]);
    let run = folder.pipe(&SHARED, "", &br#"{"at":1,"value":2} {"at":2}"#[..]);
    let rows = [
        r#"{"$output":"hot","at":1,"value":2}"#,
        r#"{"$output":"totals","$op":"update","value":2}"#,
        r#"{"$output":"hot","at":2,"value":null}"#,
    ];
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), rows);
    folder.pipe(&SHARED, "--output hot=@a.csv --output recent=@./a.csv", &b"at,value\n1,2\n"[..]);
    assert_eq!(folder.read("a.csv").unwrap(), "$output,at,value\nhot,1,2\nrecent,1,2\n");
}

#[test]
fn a_member_that_a_csv_has_no_column_for_is_a_reject() {
    let events = &br#"{"at":1,"value":2,"value":3} {"b":4,"at":2}"#[..];
    let folder = Folder::with(&[]);
    assert_eq!(
        folder.pipe(&STAR, "", events).stdout,
        "{\"value\":2,\"at\":1}\n{\"b\":4,\"at\":2}\n"
    );
    let run = folder.pipe(&STAR, "--output-format csv --rejects @r", events);
    assert_eq!((run.status, &*run.stdout), (Status::Rejects, "value,at\n2,1\n,2\n"));
    assert!(folder.read("r").unwrap().ends_with("\"event\":\"{\\\"b\\\":4,\\\"at\\\":2}\"}\n"));
}

#[test]
fn queries_print_as_tables() {
    const QUERY: Manifest = manifest(READINGS, &[output("query", Query, PAIR)]);
    let folder = Folder::with(&[]);
    let run = folder.pipe(&QUERY, "", "at,value\n1,温度 sensor\n1000,\n".as_bytes());
    let table =
        "  at  |    value\n------+-------------\n    1 | 温度 sensor\n 1000 | NULL\n(2 rows)\n\n";
    assert_eq!(run.stdout, table);
    assert_eq!(folder.run(&QUERY, "").stdout, " at | value\n----+-------\n(0 rows)\n\n");
    assert_eq!(folder.pipe(&QUERY, "--output query=-", EVENTS.as_bytes()).stdout, EVENTS);
}

#[test]
fn silence_is_explained() {
    const VIEWS: Manifest = manifest(READINGS, &[output("recent", View, PAIR)]);
    let run = Folder::with(&[]).pipe(&VIEWS, "", &b"at,valeu\n1,2\n"[..]);
    assert_eq!(run.status, Status::Done);
    assert_eq!(
        run.stderr,
        "warning: nothing will be written, because these rules have only views; name one with `--output recent=-`\n\
         warning: no event of `readings` has had the field `value`; did you mean `valeu`?\n"
    );
}

#[test]
fn rejects_are_kept_whole_and_shown_sparingly() {
    let good = EVENTS.repeat(5000);
    let text =
        [good.as_bytes(), b"{\"value\":1}\n\x1b\xff\n", "oops\n".repeat(30).as_bytes()].concat();
    let folder = Folder::with(&[("in", &text)]);
    let run = folder.run(&ONE, "--input @in --rejects @r");
    assert_eq!((run.status, run.stdout.lines().count()), (Status::Rejects, 10_001));
    let rejects = folder.read("r").unwrap();
    let rejects: Vec<serde_json::Value> =
        rejects.lines().map(|line| line.parse().unwrap()).collect();
    let first = serde_json::json!({
        "input": "readings", "file": "@in", "line": 10_001, "reason": "no_time",
        "message": "`at` is not a time", "event": "{\"value\":1}",
    });
    assert_eq!(
        (rejects.len(), &rejects[0], &rejects[1]["event_hex"]),
        (32, &first, &"1bff".into())
    );
    assert!(run.stderr.starts_with("@in:10001: no_time: `at` is not a time\n    {\"value\":1}\n"));
    assert!(run.stderr.ends_with("32 rejects (31 malformed, 1 no_time); see @r\n"));
    assert_eq!((run.stderr.lines().count(), run.stderr.contains('\x1b')), (21, false));
}

#[test]
fn a_closed_pipe_is_quiet_and_other_failures_are_not() {
    let folder = Folder::with(&[("in", &EVENTS), ("cut.gz", &b"\x1f\x8b")]);
    let failing = |kind: io::ErrorKind| {
        let run = folder.run_on(&ONE, "--input @in", |host| {
            host.stdout = Box::new(Writer(move |_: &[u8]| Err(kind.into())))
        });
        (run.status, run.stderr)
    };
    assert_eq!(failing(io::ErrorKind::BrokenPipe), (Status::Done, String::new()));
    let full = "error: cannot write standard output: no storage space\n";
    assert_eq!(failing(io::ErrorKind::StorageFull), (Status::Failed, full.into()));
    let run = folder.run(&ONE, "--input @in --input @cut.gz");
    assert_eq!((run.status, &*run.stdout), (Status::Failed, EVENTS));
    assert!(run.stderr.starts_with("error: cannot read @cut.gz"));
}

#[test]
fn a_live_row_appears_at_once_and_a_stall_is_not_silence() {
    let (reader, mut writer) = io::pipe().unwrap();
    let (sender, written) = mpsc::channel();
    let device = thread::spawn(move || {
        writer.write_all(b"at,value\n1,2\n").unwrap();
        written.recv_timeout(Duration::from_secs(30))
    });
    let clock = TestClock::default();
    let run = Folder::with(&[]).run_on(&ONE, "", |host| {
        host.stdin = Box::new(reader);
        host.clock = Box::new(clock.clone());
        host.stdout = Box::new(Writer(move |bytes: &[u8]| {
            clock.advance(60_000);
            sender.send(bytes.to_vec()).map_err(io::Error::other)
        }));
    });
    assert_eq!(device.join().unwrap().unwrap(), b"{\"at\":1,\"value\":2}\n");
    let last = run.ticks.last().unwrap();
    assert_eq!((last.wall, last.live), (60_000_000, 100_000));
}

#[test]
fn only_a_terminal_sees_progress() {
    let folder = Folder::with(&[("in", &EVENTS.repeat(10_000))]);
    let stderr = |is_terminal| {
        let clock = TestClock::default();
        let run = folder.run_on(&ONE, "--input @in", |host| {
            (host.is_terminal, host.clock) = (is_terminal, Box::new(clock.clone()));
            host.stdout = Box::new(Writer(move |_: &[u8]| {
                clock.advance(1000);
                Ok(())
            }));
        });
        run.stderr
    };
    let shown = stderr(true);
    assert!(shown.contains("%\r") && shown.contains("read 20000 events in "), "{shown:?}");
    assert_eq!(stderr(false), "");
}
