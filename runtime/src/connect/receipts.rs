//! For sinks that have many letters in flight, and learn the fate of each.

use std::collections::VecDeque;

use super::{Failure, Letter};

/// What became of one letter.
pub type Receipt = Result<(), Failure>;

/// Receipts that the shell has not asked for yet. Keeping them saves sending again all that was in
/// flight behind a refused letter.
#[derive(Default)]
pub struct Receipts(VecDeque<(String, Receipt)>);

impl Receipts {
    /// Does [`Sink::deliver`](super::Sink::deliver). `send` gives receipts for the first letters.
    pub fn deliver(
        &mut self,
        letters: &[Letter],
        send: impl FnOnce() -> Vec<Receipt>,
    ) -> Result<usize, Failure> {
        if self.0.front().map(|(id, _)| id) != letters.first().map(|letter| &letter.id) {
            self.0 = letters.iter().map(|letter| letter.id.clone()).zip(send()).collect();
        }
        let receipts = self.0.iter().take(letters.len());
        let delivered = receipts.take_while(|(_, receipt)| receipt.is_ok()).count();
        self.0.drain(..delivered);
        match self.0.pop_front_if(|_| delivered == 0) {
            Some((_, Err(failure))) => {
                // What follows a retried letter is sent again too, so that the last copies are in order.
                if matches!(failure, Failure::Retry(..)) {
                    self.0.clear();
                }
                Err(failure)
            }
            _ => Ok(delivered),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Change;

    #[test]
    fn only_what_follows_a_retry_is_sent_again() {
        let letter = |id: u8| Letter { id: id.to_string(), change: Change::Insert, json: vec![] };
        let letters: Vec<_> = (0..5).map(letter).collect();
        let (refused, retry) = (Failure::Refused("no".into()), Failure::Retry("busy".into(), None));
        let first = vec![Ok(()), Err(refused.clone()), Ok(()), Err(retry.clone()), Ok(())];
        let mut receipts = Receipts::default();
        assert_eq!(receipts.deliver(&letters, || first), Ok(1));
        assert_eq!(receipts.deliver(&letters[1..], || unreachable!()), Err(refused));
        assert_eq!(receipts.deliver(&letters[2..], || unreachable!()), Ok(1));
        assert_eq!(receipts.deliver(&letters[3..], || unreachable!()), Err(retry));
        assert_eq!(receipts.deliver(&letters[3..], || vec![Ok(()), Ok(())]), Ok(2));
    }
}
