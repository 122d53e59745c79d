//! Whom requests ask: one run, or those of a node's partitions.

use std::sync::Arc;

use super::desk::{Desk, PATIENCE, Question};
use super::figures::Figures;
use super::metrics::Exposition;
use super::status::{health, status};
use crate::connect::listener::Answer;
use crate::pipeline::{Input, Manifest};
use crate::value::Datum;

/// What is behind the routes. An error is the answer to give instead.
pub(super) trait Runs: Send + Sync {
    /// Rows as mirrors keep them. `is_split` says that each run has its own, and not all the same.
    fn rows(&self, question: Question, is_split: bool) -> Result<Vec<u8>, Answer>;

    fn metrics(&self, manifest: &Manifest) -> Result<Exposition, Answer>;

    fn health(&self) -> Result<Answer, Answer>;

    fn status(&self, manifest: &Manifest) -> Result<Vec<u8>, Answer>;

    /// The desk that takes changes to a table.
    fn keeper(&self, table: &Input) -> Result<&Desk, Answer>;
}

/// A run that has its process to itself.
pub(super) struct Single {
    pub desk: Arc<Desk>,
    pub keeps_state: bool,
}

impl Single {
    #[inline(never)]
    fn figures(&self) -> Result<[Figures; 1], Answer> {
        Ok([self.desk.survey().wait(PATIENCE)?])
    }
}

impl Runs for Single {
    fn rows(&self, question: Question, _: bool) -> Result<Vec<u8>, Answer> {
        Ok(self.desk.ask(question).wait(PATIENCE)?)
    }

    fn metrics(&self, manifest: &Manifest) -> Result<Exposition, Answer> {
        Ok(Exposition::of(manifest, &self.figures()?))
    }

    fn health(&self) -> Result<Answer, Answer> {
        Ok(health(&self.figures()?, &[]))
    }

    fn status(&self, manifest: &Manifest) -> Result<Vec<u8>, Answer> {
        Ok(status(manifest, &self.figures()?, Datum::Null))
    }

    fn keeper(&self, _: &Input) -> Result<&Desk, Answer> {
        let refusal = || Answer::text(409, "a replay keeps no state, so its tables are fixed");
        self.keeps_state.then_some(&*self.desk).ok_or_else(refusal)
    }
}
