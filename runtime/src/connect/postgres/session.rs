//! A connection, and its transactions.

use std::collections::HashMap;
use std::error::Error as _;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::table::{Mapping, Table, Write};
use crate::connect::listener::is_loopback;
use crate::connect::{Failure, Letter, Settings, tls};

const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
const BATCH_TIMEOUT: Duration = Duration::from_secs(60);
/// The server gives up first, so that a locked table does not collect abandoned connections.
const BEGIN: &str = "BEGIN; SET LOCAL statement_timeout = '30s'";
const MOST_STATEMENTS: usize = 256;
const ROOT_OPTION: &str = "ssl.root.cert";

pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

pub struct Session {
    /// Dropping it closes the connection, whatever that waits for.
    runtime: Runtime,
    writer: Writer,
}

struct Writer {
    client: Client,
    table: Table,
    statements: HashMap<String, Statement>,
}

/// Why nothing of a batch was written.
pub struct Stop {
    /// The letter at fault, or 0 if none is known to be.
    pub place: usize,
    pub failure: Failure,
}

impl Server {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let (host, mut config) = (settings.require("host")?, Config::new());
        let is_local = is_loopback(host) || host.starts_with('/');
        let mode = match settings.get("ssl_mode") {
            None if settings.get(ROOT_OPTION).is_some() => SslMode::Require,
            None if is_local => SslMode::Disable,
            None | Some("prefer") => SslMode::Prefer,
            Some("disable") => SslMode::Disable,
            Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some(other) => return Err(format!("the option `ssl_mode` cannot be `{other}`")),
        };
        config.host(host).port(settings.parse("port")?.unwrap_or(5432)).ssl_mode(mode);
        config.user(settings.require("user")?).dbname(settings.require("database")?);
        config.application_name("rulec");
        if let Some(password) = settings.get("password") {
            config.password(password);
        }
        let roots = match mode {
            SslMode::Disable => Vec::new(),
            // A server without TLS needs none, and one with it is then refused.
            SslMode::Prefer if settings.get(ROOT_OPTION).is_none() => {
                tls::roots(settings, ROOT_OPTION).unwrap_or_default()
            }
            _ => tls::roots(settings, ROOT_OPTION)?,
        };
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::client(roots)?.with_no_client_auth()) })
    }

    pub fn connect(&self, mapping: &Mapping) -> Result<Session, String> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| error.to_string())?;
        let writer = within(&runtime, SHORT_TIMEOUT, async {
            let (client, connection) = self.config.connect(self.tls.clone()).await?;
            tokio::spawn(connection);
            let table = Table::describe(&client, mapping).await?;
            Ok(Writer { client, table, statements: HashMap::new() })
        })?;
        Ok(Session { writer: writer.map_err(|error| explain(&error))?, runtime })
    }
}

impl Session {
    pub fn ping(&self) -> Result<(), String> {
        let answer = within(&self.runtime, SHORT_TIMEOUT, self.writer.client.batch_execute(""))?;
        answer.map_err(|error| explain(&error))
    }

    /// Writes all the letters, in order, or none.
    pub fn write(&mut self, letters: &[Letter]) -> Result<(), Stop> {
        within(&self.runtime, BATCH_TIMEOUT, self.writer.write(letters))
            .map_err(|reason| Stop { place: 0, failure: Failure::Retry(reason, None) })?
    }
}

impl Writer {
    async fn write(&mut self, letters: &[Letter]) -> Result<(), Stop> {
        let Self { client, table, statements } = self;
        if statements.len() > MOST_STATEMENTS {
            statements.clear();
        }
        let mut writes = Vec::new();
        for (place, letter) in letters.iter().enumerate() {
            let write = table.write(letter).map_err(|failure| Stop { place, failure })?;
            if !statements.contains_key(&write.sql) {
                let prepared = client.prepare(&write.sql).await;
                let unfit = |error| Stop { place, failure: judge(&error, table, None) };
                statements.insert(write.sql.clone(), prepared.map_err(unfit)?);
            }
            writes.push(write);
        }
        client.batch_execute(BEGIN).await.map_err(|error| lost_by(&error))?;
        // Each is sent when it is first polled, so they go out in order and without waiting.
        let mut results: FuturesOrdered<_> = writes
            .iter()
            .map(|write| client.execute_raw(&statements[&write.sql], &write.values))
            .collect();
        for (place, write) in writes.iter().enumerate() {
            if let Some(Err(error)) = results.next().await {
                drop(results);
                client.batch_execute("ROLLBACK").await.map_err(|_| lost_by(&error))?;
                return Err(Stop { place, failure: judge(&error, table, Some(write)) });
            }
        }
        let committed = client.batch_execute("COMMIT").await;
        committed.map_err(|error| Stop { place: 0, failure: judge(&error, table, None) })
    }
}

fn lost_by(error: &Error) -> Stop {
    Stop { place: 0, failure: Failure::Retry(explain(error), None) }
}

/// Tells a fault of the row from one of the server, the table or the settings.
fn judge(error: &Error, table: &Table, write: Option<&Write<'_>>) -> Failure {
    let reason = explain(error);
    let Some(found) = error.as_db_error() else { return Failure::Retry(reason, None) };
    let is_given = |column| write.is_none_or(|write| write.columns.contains(&column));
    match *found.code() {
        SqlState::NOT_NULL_VIOLATION if !found.column().is_none_or(is_given) => {
            table.misfit(reason)
        }
        SqlState::GENERATED_ALWAYS => table.misfit(reason),
        SqlState::RAISE_EXCEPTION | SqlState::WITH_CHECK_OPTION_VIOLATION => {
            Failure::Refused(reason)
        }
        // Bad data, a broken constraint, or a value that is too large.
        _ if matches!(found.code().code().get(..2), Some("22" | "23" | "54")) => {
            Failure::Refused(reason)
        }
        _ => Failure::Retry(reason, None),
    }
}

fn explain(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(found), _) => format!("Postgres says: {}", found.message()),
        (None, Some(cause)) if cause.to_string().contains("certificate") => {
            format!("{error}: {cause}; `{ROOT_OPTION}` names the authority to trust")
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

fn within<T>(
    runtime: &Runtime,
    limit: Duration,
    work: impl Future<Output = T>,
) -> Result<T, String> {
    runtime
        .block_on(async { tokio::time::timeout(limit, work).await })
        .map_err(|_| format!("Postgres has not answered in {} seconds", limit.as_secs()))
}
