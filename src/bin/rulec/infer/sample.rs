//! Reads a sample through the shell of a rule's binary, so that both understand a file alike.

use std::ffi::OsString;
use std::path::Path;

use rulec_runtime::Context;
use rulec_runtime::decode::{Batch, Field};
use rulec_runtime::pipeline::{Input, InputKind, Manifest, Paused, Pipeline};
use rulec_runtime::shell::{self, Host, Outputs, Status};
use rulec_runtime::value::{Json, Micros};

use super::survey::{Readers, Survey};

const INPUT: &str = "sample";

static MANIFEST: Manifest = Manifest {
    name: "rulec infer",
    version: "",
    zone: || None,
    date_order: None,
    inputs: &[Input {
        name: INPUT,
        kind: InputKind::Stream,
        fields: &[Field { path: &[], exact: false }],
        optional_fields: &[],
        text_fields: &[],
        converted_fields: &[],
        key_fields: &[],
        share_out: None,
        needs_arrival_time: false,
        connector: None,
        included: &[],
    }],
    outputs: &[],
    tables: &[],
    views: &[],
    obstacle: None,
    plan: &[],
};

/// What the events of a sample hold.
#[derive(Default)]
pub struct Sample {
    pub events: Survey,
    pub is_csv: bool,
    readers: Readers,
}

impl Sample {
    /// Reads the file to its end. What is wrong with it goes to the host's standard error.
    pub fn read(file: &Path, host: Host) -> (Self, Status) {
        let mut flag = OsString::from(format!("--input={INPUT}="));
        flag.push(file);
        let mut sample = Self::default();
        let host = Host { args: vec![MANIFEST.name.into(), flag], ..host };
        let status = shell::run(&MANIFEST, &mut sample, host);
        (sample, status)
    }
}

impl Pipeline<Outputs> for Sample {
    fn read(
        &mut self,
        _input: usize,
        batch: &Batch,
        from: usize,
        _until: Micros,
        cx: &Context,
        _: &mut Outputs,
    ) -> Option<Paused> {
        for index in from..batch.records.len() {
            let event = batch.event(index).json(0, cx);
            // Only an event of JSON arrives as the object that it is.
            self.is_csv =
                !matches!(event, Some(Json::Object(text)) if text.as_bytes() == batch.raw(index));
            self.events.add(event, 0, &self.readers, cx);
        }
        None
    }

    fn start(&mut self, _live: &[bool], _: &Context, _: &mut Outputs) {}

    fn tick(&mut self, _: &Context, _: &mut Outputs) {}

    fn end(&mut self, _input: usize, _: &Context, _: &mut Outputs) {}

    fn finish(&mut self, _: &Context, _: &mut Outputs) {}
}
