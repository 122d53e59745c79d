//! The sink that makes an HTTP request for each row.

mod request;
mod template;

use std::io::Read;
use std::time::Duration;

use request::Recipe;
use ureq::http::{Response, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::listener::is_loopback;
use super::{Failure, Letter, Settings, Sink, tls};

const TIMEOUT_SECONDS: u64 = 30;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A longer answer is left unread, at the price of its connection.
const ANSWER_BYTES: u64 = 64 << 10;
const QUOTED_CHARACTERS: usize = 200;

pub struct HttpSink {
    agent: Agent,
    recipe: Recipe,
}

impl HttpSink {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let is_plain = settings.get("url").is_some_and(|url| url.starts_with("http://"));
        let roots = if is_plain { Vec::new() } else { tls::roots(settings, "tls.ca")? };
        let roots: Vec<_> =
            roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(tls::provider())
            .root_certs(RootCerts::new_with_certs(&roots));
        let timeout = settings.parse("timeout_seconds")?.unwrap_or(TIMEOUT_SECONDS);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(Duration::from_secs(timeout)))
            .http_status_as_error(false)
            // A redirect would take the headers' secrets elsewhere, or lose the body.
            .max_redirects(0)
            .user_agent("rulec");
        Ok(Self { agent: config.build().into(), recipe: Recipe::new(settings)? })
    }

    fn send(&self, letter: &Letter) -> Result<(), Failure> {
        let mut request = self.recipe.request(letter).map_err(Failure::Refused)?;
        if request.uri().host().is_some_and(is_loopback) && self.agent.config().proxy().is_some() {
            request = self.agent.configure_request(request).proxy(None).build();
        }
        let response = self.agent.run(request);
        self.judge(
            response
                .map_err(|error| Failure::Retry(format!("the request failed: {error}"), None))?,
        )
    }

    fn judge(&self, mut response: Response<Body>) -> Result<(), Failure> {
        let (status, mut answer) = (response.status(), Vec::new());
        // The status has decided, so the rest need not arrive.
        let _ = response.body_mut().as_reader().take(ANSWER_BYTES).read_to_end(&mut answer);
        if status.is_success() {
            return Ok(());
        }
        let reason = format!("the server answered {status}{}", quote(&answer));
        let wait = response.headers().get(header::RETRY_AFTER).and_then(|wait| wait.to_str().ok());
        Err(match status.as_u16() {
            300..400 => Failure::Retry(format!("{reason}; redirects are not followed"), None),
            400 | 413 | 414 | 415 | 422 | 431 => Failure::Refused(reason),
            // No setting can mend a row's own URL, and it must not hold up the other rows.
            404 | 410 if self.recipe.has_url_column() => Failure::Refused(reason),
            _ => Failure::Retry(
                reason,
                wait.and_then(|wait| retry_after(wait, jiff::Timestamp::now())),
            ),
        })
    }
}

impl Sink for HttpSink {
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
        letters.first().map_or(Ok(0), |letter| self.send(letter).map(|()| 1))
    }
}

/// The start of an answer's body, fit for one line of a log.
fn quote(answer: &[u8]) -> String {
    let text = String::from_utf8_lossy(answer);
    let words =
        text.split(|own: char| own.is_control() || own == ' ').filter(|word| !word.is_empty());
    // Only whole words are kept: half of an echoed secret could not be recognised and hidden.
    let mut room = QUOTED_CHARACTERS;
    let fits = |word: &&str| room.checked_sub(word.len() + 1).map(|left| room = left).is_some();
    let words: Vec<_> = words.take_while(fits).collect();
    if words.is_empty() { String::new() } else { format!(": {}", words.join(" ")) }
}

/// The wait that a `Retry-After` asks for, in seconds or as a date.
fn retry_after(value: &str, now: jiff::Timestamp) -> Option<Duration> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Duration::try_from(date.duration_since(now)).ok()
    };
    let wait = value.parse().ok().map(Duration::from_secs).or_else(until_date)?;
    Some(wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_seconds_or_a_date() {
        let now = "2026-03-02T08:00:00Z".parse().unwrap();
        let seconds = |value| retry_after(value, now).map(|wait| wait.as_secs());
        assert_eq!(seconds("7"), Some(7));
        assert_eq!(seconds("Mon, 02 Mar 2026 08:01:30 GMT"), Some(90));
        assert_eq!(seconds("99999999"), Some(3600));
        assert_eq!([seconds("Sun, 01 Mar 2026 08:00:00 GMT"), seconds("soon")], [None, None]);
    }
}
