//! A small pipeline, and a host that tests control.

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rulec_runtime::decode::{Batch, Field};
use rulec_runtime::pipeline::*;
use rulec_runtime::shell::{self, Clock, Host, Outputs, Status};
use rulec_runtime::value::{Datum, Json, Micros};
use rulec_runtime::{Context, Reason};
use tempfile::TempDir;

const FIELDS: &[Field] = &[
    Field { path: &["at"], exact: false },
    Field { path: &["value"], exact: false },
    Field { path: &[], exact: false },
];

pub const fn input(name: &'static str, kind: InputKind) -> Input {
    Input {
        name,
        kind,
        fields: FIELDS,
        optional_fields: &[],
        text_fields: &[],
        converted_fields: &[],
        key_fields: &[],
        share_out: None,
        needs_arrival_time: false,
        connector: None,
        included: &[],
    }
}

pub const fn column(name: &'static str, style: ColumnStyle) -> Column {
    Column { name, style }
}

pub const fn output(name: &'static str, kind: OutputKind, columns: &'static [Column]) -> Output {
    Output { name, kind, changing: false, columns, sink: None }
}

pub const fn manifest(inputs: &'static [Input], outputs: &'static [Output]) -> Manifest {
    Manifest {
        name: "rules.sql",
        version: "",
        zone: || None,
        date_order: None,
        inputs,
        outputs,
        tables: &[],
        views: &[],
        obstacle: None,
        plan: &[],
    }
}

/// Copies each event to every output, taking the columns `at`, `value` and `*` from it.
pub struct Echo {
    outputs: &'static [Output],
    pub ticks: Vec<Now>,
}

impl Pipeline<Outputs> for Echo {
    fn start(&mut self, _: &[bool], _: &Context, _: &mut Outputs) {}

    fn read(
        &mut self,
        _: usize,
        batch: &Batch,
        from: usize,
        until: Micros,
        cx: &Context,
        out: &mut Outputs,
    ) -> Option<Paused> {
        for record in from..batch.records.len() {
            cx.set_record(Some(record));
            let field = |index| batch.event(record).json(index, cx);
            match field(0).and_then(Json::number).map(|at| at.to_f64() as Micros) {
                Some(time) if time > until => return Some(Paused { record, time }),
                Some(_) => {}
                None => cx.report(Reason::NoTime, &"`at` is not a time"),
            }
            for (index, output) in self.outputs.iter().enumerate() {
                let position =
                    |column: &Column| ["at", "value"].iter().position(|name| *name == column.name);
                let value = |column| Datum::from(field(position(column).unwrap_or(2)));
                if out.wants(index) {
                    out.write(
                        index,
                        Change::Update,
                        &output.columns.iter().map(value).collect::<Vec<_>>(),
                    );
                }
            }
        }
        None
    }

    fn tick(&mut self, cx: &Context, _: &mut Outputs) {
        self.ticks.push(cx.now());
    }

    fn end(&mut self, _: usize, _: &Context, _: &mut Outputs) {}

    fn finish(&mut self, _: &Context, out: &mut Outputs) {
        for (index, output) in self.outputs.iter().enumerate() {
            if output.kind == OutputKind::Query {
                out.end_query(index);
            }
        }
    }
}

/// A clock that moves only when told, in milliseconds.
#[derive(Clone, Default)]
pub struct TestClock(Arc<AtomicU64>);

impl TestClock {
    pub fn advance(&self, millis: u64) {
        self.0.fetch_add(millis, Ordering::SeqCst);
    }
}

impl Clock for TestClock {
    fn wall(&self) -> Micros {
        self.monotonic().as_micros() as Micros
    }

    fn monotonic(&self) -> Duration {
        Duration::from_millis(self.0.load(Ordering::SeqCst))
    }
}

/// A stream that hands each write to a function.
pub struct Writer<F>(pub F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Writer<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Outcome {
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
    pub ticks: Vec<Now>,
}

/// A folder of files. In arguments and messages, `@` stands for its path.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &dyn AsRef<[u8]>)]) -> Self {
        let folder = Self(TempDir::new().expect("a temporary folder"));
        for (name, content) in files {
            fs::write(folder.0.path().join(name), content).expect("a file is written");
        }
        folder
    }

    pub fn prefix(&self) -> String {
        self.0.path().join("").display().to_string()
    }

    pub fn read(&self, name: &str) -> Option<String> {
        Some(fs::read_to_string(self.0.path().join(name)).ok()?.replace(&self.prefix(), "@"))
    }

    pub fn run(&self, manifest: &Manifest, args: &str) -> Outcome {
        self.run_on(manifest, args, |_| {})
    }

    pub fn pipe(
        &self,
        manifest: &Manifest,
        args: &str,
        stdin: impl Read + Send + 'static,
    ) -> Outcome {
        self.run_on(manifest, args, |host| host.stdin = Box::new(stdin))
    }

    pub fn run_on(
        &self,
        manifest: &Manifest,
        args: &str,
        adjust: impl FnOnce(&mut Host),
    ) -> Outcome {
        let [stdout, stderr] = [(); 2].map(|()| Rc::new(RefCell::new(Vec::new())));
        let capture = |bytes: Rc<RefCell<Vec<u8>>>| {
            Box::new(Writer(move |more: &[u8]| bytes.borrow_mut().write_all(more)))
        };
        let args = ["rules"].into_iter().chain(args.split_whitespace());
        let mut host = Host {
            args: args.map(|arg| arg.replace('@', &self.prefix()).into()).collect(),
            environment: Box::new(|_| None),
            stdin: Box::new(io::empty()),
            stdin_file: None,
            stdout: capture(stdout.clone()),
            stdout_file: None,
            stderr: capture(stderr.clone()),
            is_terminal: false,
            clock: Box::new(TestClock::default()),
            new_pipeline: None,
        };
        adjust(&mut host);
        let mut echo = Echo { outputs: manifest.outputs, ticks: Vec::new() };
        let status = shell::run(manifest, &mut echo, host);
        let [stdout, stderr] = [stdout, stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes.borrow()).replace(&self.prefix(), "@"));
        Outcome { status, stdout, stderr, ticks: echo.ticks }
    }
}
