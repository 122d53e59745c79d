//! The event loop for live inputs: pipes and connectors.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use super::Stop;
use super::driver::Driver;
use super::feed::Feed;
use super::live::{Content, Delivery};
use super::report::Reject;
use crate::decode::More;
use crate::value::Micros;

/// How often a quiet pipeline is told the time.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// How long after a live input's first event its missing fields are reported.
const FIELD_PATIENCE: Duration = Duration::from_secs(3);

/// The reason under which a message that does not belong in its partition is rejected.
const MISPLACED: &str = "partition";

/// The live inputs that are open.
pub(super) struct Live {
    feeds: Vec<(Feed, MissingFields)>,
    pub sender: SyncSender<Delivery>,
    receiver: Receiver<Delivery>,
    next: Option<Delivery>,
}

/// When an input's missing fields are reported.
#[derive(Clone, Copy)]
enum MissingFields {
    AfterFirstEvent,
    At(Duration),
    Reported,
}

impl Live {
    /// Beyond `capacity` deliveries, the threads that bring them wait.
    pub fn new(capacity: usize) -> Self {
        let (sender, receiver) = mpsc::sync_channel(capacity);
        Self { feeds: Vec::new(), sender, receiver, next: None }
    }

    pub fn add(&mut self, feed: Feed) {
        self.feeds.push((feed, MissingFields::AfterFirstEvent));
    }

    pub fn is_open(&self, input: usize) -> bool {
        self.feeds.iter().any(|(feed, _)| feed.index == input && !feed.has_ended())
    }

    pub fn is_caught_up(&self) -> bool {
        self.next.is_none()
    }

    fn feed(&mut self, input: usize) -> Option<&mut Feed> {
        self.feeds.iter_mut().map(|(feed, _)| feed).find(|feed| feed.index == input)
    }
}

impl Driver<'_> {
    /// Waits a moment for input, processes any that comes, and tells the pipeline the time.
    pub(super) fn turn(&mut self, live: &mut Live) -> Result<(), Stop> {
        let service = self.service.as_ref();
        if live.is_caught_up()
            || service.is_none_or(|service| service.has_full_group() || service.is_stalled())
        {
            self.flush()?;
        }
        let delivery = if self.service.as_ref().is_some_and(|service| service.is_stalled()) {
            self.stopwatch.waiting(|| std::thread::sleep(TICK));
            None
        } else {
            let wait = || live.receiver.recv_timeout(TICK).ok();
            let delivery = live.next.take().or_else(|| self.stopwatch.waiting(wait));
            // This turn serves whoever has sent these, and they must not put off a commit.
            live.next =
                live.receiver.try_iter().find(|next| !matches!(next.content, Content::Wake));
            delivery
        };
        self.begin();
        if let Some(delivery) = delivery {
            self.take(delivery, live)?;
        }
        self.take_writes()?;
        if let Some(service) = &mut self.service
            && let Some((input, lines)) = service.pulse(self.report)
        {
            service.log_lines(input, &lines);
            self.take_messages(input, &lines, live)?;
        }
        self.pipeline.tick(&self.cx, &mut self.out);
        self.service.iter_mut().for_each(|service| service.log_tick());
        let now = self.stopwatch.elapsed();
        for (feed, missing) in &mut live.feeds {
            match *missing {
                MissingFields::AfterFirstEvent if feed.events > 0 => {
                    *missing = MissingFields::At(now + FIELD_PATIENCE)
                }
                MissingFields::At(due) if now >= due => {
                    feed.report_unseen(self.report);
                    *missing = MissingFields::Reported;
                }
                _ => {}
            }
        }
        self.collect(None)?;
        self.answer_readers();
        self.check_signal()
    }

    fn take(&mut self, Delivery { input, content }: Delivery, live: &mut Live) -> Result<(), Stop> {
        match content {
            Content::Wake => Ok(()),
            Content::Messages(mut arrival) => {
                for (message, event) in arrival.messages.take_refused() {
                    self.report.reject(&Reject {
                        reason: MISPLACED,
                        message: &message,
                        origin: None,
                        event: Some(&event),
                    });
                }
                let taken = self.take_messages(input, arrival.messages.lines(), live);
                if let Some(service) = &mut self.service {
                    service.log_arrival(input, arrival);
                }
                taken
            }
            Content::Bytes(bytes) => {
                let is_followed = matches!(live.next, Some(Delivery { input: next, content: Content::Bytes(Ok(_)) }) if next == input);
                let Some(feed) = live.feed(input) else { return Ok(()) };
                let bytes = bytes.map_err(|error| feed.failure(&error))?;
                let more = if is_followed { More::Soon } else { More::Later };
                feed.receive(&bytes, if bytes.is_empty() { More::Never } else { more })?;
                if let Some(service) = self.service.as_mut().filter(|_| !self.is_loading) {
                    service.log_lines(input, &feed.as_messages(&self.cx));
                }
                self.process(feed, 0, Micros::MAX)?;
                if feed.has_ended() { self.end(feed) } else { Ok(()) }
            }
        }
    }

    fn take_messages(&mut self, input: usize, lines: &[u8], live: &mut Live) -> Result<(), Stop> {
        let Some(feed) = live.feed(input) else { return Ok(()) };
        feed.receive_messages(lines);
        self.process(feed, 0, Micros::MAX).map(drop)
    }
}
