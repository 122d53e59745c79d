//! Random text from a grammar, in which `<name>` stands for any form of that name.

use fastrand::Rng;

/// A name, the forms that end a derivation, and those that go deeper.
pub type Production = (&'static str, &'static [&'static str], &'static [&'static str]);

pub struct Grammar {
    productions: Vec<Production>,
    rng: Rng,
}

impl Grammar {
    pub fn new(productions: &[&[Production]], seed: u64) -> Self {
        Self { productions: productions.concat(), rng: Rng::with_seed(seed) }
    }

    /// The template with each name replaced, by forms that nest about `depth` deep.
    pub fn expand(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('<');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let found = piece.split_once('>').and_then(|(name, rest)| {
                Some((*self.productions.iter().find(|(own, ..)| *own == name)?, rest))
            });
            let Some(((_, leaves, branches), rest)) = found else {
                text += &format!("<{piece}");
                continue;
            };
            let goes_on = !branches.is_empty() && depth > 0 && self.rng.u8(..8) > 0;
            let form = self.rng.choice(if goes_on { branches } else { leaves }).unwrap();
            text += &self.expand(form, depth.saturating_sub(1));
            text += rest;
        }
        text
    }
}
