//! Several threads give what one gives: the same rows, rejects and warnings, in the same order.

use std::fs::File;
use std::io::{Seek, SeekFrom};

use fastrand::Rng;
use same_file::Handle;

use crate::ONE;
use crate::harness::Folder;

/// Enough for three threads, and for them to start again after a block that they could not decode.
const FILE_BYTES: usize = 7 << 19;

/// `start`, and then lines from `usual`, with about `count` of the `oddities` among them.
fn file(
    seed: u64,
    start: &str,
    usual: fn(usize, &str) -> String,
    oddities: &[&[u8]],
    count: usize,
) -> Vec<u8> {
    let (mut rng, mut bytes) = (Rng::with_seed(seed), start.as_bytes().to_vec());
    for at in 0.. {
        let line = usual(at, &"x".repeat(rng.usize(..900)));
        bytes.extend(line.bytes());
        if rng.usize(..FILE_BYTES) < count * line.len() {
            bytes.extend(oddities[rng.usize(..oddities.len())]);
        }
        if bytes.len() > FILE_BYTES {
            break;
        }
    }
    bytes
}

fn json_line(at: usize, value: &str) -> String {
    format!("{{\"at\":{at},\"value\":\"{value}\"}}\n")
}

fn assert_same_on_any_threads(name: &str, content: &[u8]) {
    let folder = Folder::with(&[(name, &content)]);
    let [one, three] = [1, 3].map(|threads| {
        let run =
            folder.run(&ONE, &format!("--input @{name} --rejects @rejects --threads {threads}"));
        (run.status, run.stdout, run.stderr, folder.read("rejects"))
    });
    assert!(one.1.lines().count() > 1000, "{}", one.2);
    assert!(one == three, "{name} differs:\n{}\n{}", one.2, three.2);
}

#[test]
fn json_lines_with_mistakes_and_other_layouts() {
    let long = json_line(0, &"y".repeat(300_000));
    let pretty = format!("{{\n\"at\":1,\"value\":[\n{}1]}}\n", "{\"at\":2}\n,".repeat(40_000));
    let array = format!("[\n{}{{\"at\":3}}\n]\n", "{\"at\":2}\n,\n".repeat(30_000));
    let small: [&[u8]; _] = [b"\n", b"{\"at\":\n", b"nonsense\n", b"{\"value\":1}\r\n", b"\xFF\n"];
    assert_same_on_any_threads("a.jsonl", &file(1, "\u{feff}", json_line, &small, 500));
    for (seed, large) in (2..).zip([long, pretty, array]) {
        assert_same_on_any_threads("a.jsonl", &file(seed, "", json_line, &[large.as_bytes()], 3));
    }
}

#[test]
fn csv_with_quoted_line_ends_and_legacy_text() {
    let row = |at, value: &str| format!("{at};{value}\r\n");
    let quoted = format!("5;\"{}\"\r\n", "6;inside\r\n".repeat(30_000));
    let small: [&[u8]; _] =
        [b"1;2;3\r\n", b"\r\n", b"7;caf\xE9\r\n", b"8;2,5\r\n", b"at;value\r\n"];
    assert_same_on_any_threads("a.csv", &file(1, "Boiler log\r\nat;value\r\n", row, &small, 20));
    assert_same_on_any_threads("a.csv", &file(2, "at;value\r\n", row, &[quoted.as_bytes()], 3));
    let totals = format!("Total;\r\n{}", ";\r\n".repeat(200_000));
    assert_same_on_any_threads(
        "a.csv",
        &[file(3, "at;value\r\n", row, &[], 0), totals.into()].concat(),
    );
}

#[test]
fn a_field_that_only_another_thread_saw_is_not_called_missing() {
    let usual = |at, value: &str| format!("{{\"at\":{at},\"other\":\"{value}\"}}\n");
    let mut content = file(1, "", usual, &[], 0);
    assert_same_on_any_threads("a.jsonl", &content);
    let middle = content[..FILE_BYTES / 2].iter().rposition(|byte| *byte == b'\n').unwrap();
    content.splice(middle..middle, *b"\n{\"at\":1,\"value\":1}");
    assert_same_on_any_threads("a.jsonl", &content);
}

#[test]
fn redirected_input_is_read_from_where_it_stands() {
    let skipped = json_line(0, "skipped");
    let content = file(1, "", json_line, &[], 0);
    let folder = Folder::with(&[("a", &[skipped.as_bytes(), &content].concat())]);
    let run = folder.run_on(&ONE, "--threads 3", |host| {
        let mut file = File::open(folder.prefix() + "a").unwrap();
        file.seek(SeekFrom::Start(skipped.len() as u64)).unwrap();
        host.stdin = Box::new(file.try_clone().unwrap());
        host.stdin_file = Some(Handle::from_file(file).unwrap());
    });
    assert!(run.stdout.as_bytes() == content, "{}", run.stderr);
}
