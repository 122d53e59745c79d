//! What a program reads and delivers, for the tools that replay it.

use rulec_runtime::pipeline::InputKind;

use crate::Program;

impl Program {
    /// The name and kind of each stream and table that `--input` can name.
    pub fn inputs(&self) -> Vec<(&str, InputKind)> {
        let inputs = self.analysed.plan.inputs.iter().enumerate();
        inputs
            .map(|(index, input)| (input.name.as_str(), self.analysed.input_kind(index)))
            .collect()
    }

    /// The name of each output that goes to a sink unless `--output` takes it.
    pub fn sinks(&self) -> Vec<&str> {
        let outputs = self.analysed.plan.outputs.iter();
        outputs.filter(|output| output.sink.is_some()).map(|output| output.name.as_str()).collect()
    }
}
