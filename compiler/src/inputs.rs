//! What a program reads, for the tools that feed it.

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
}
