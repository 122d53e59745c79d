//! Which path gets which answer. This runs on the thread of a request.

use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::desk::Question;
use super::query::Query;
use super::runs::Runs;
use super::writes;
use crate::connect::listener::{Answer, Method, Request, Route, header};
use crate::pipeline::{Column, ColumnStyle, Manifest, Table, View};
use crate::shell::args::{find_name, unknown};

const JSON: &str = "application/json";
const CSV: &str = "text/csv; charset=utf-8";

/// The page's files: path, type and content.
const FILES: [(&str, &str, &str); 3] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css", include_str!("page/page.css")),
    ("/page.js", "text/javascript", include_str!("page/page.js")),
];

/// No other origin can embed an answer, and nothing in one can run but the page's own script.
const HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
];

/// Alerts have different columns, so each raised one is a single object.
const ALERT_COLUMNS: &[Column] = &[Column { name: "*", style: ColumnStyle::Spread }];

/// The files of the page.
pub(super) struct Page;

/// Everything that tells of the rules or their data.
pub(super) struct Data {
    pub manifest: Manifest,
    pub runs: Arc<dyn Runs>,
}

impl Route for Page {
    fn takes(&self, path: &str) -> bool {
        FILES.iter().any(|(own, ..)| *own == path)
    }

    fn answer(&self, request: Request) -> Answer {
        confined(match FILES.iter().find(|(own, ..)| *own == request.uri().path()) {
            Some((_, kind, content)) if is_read(&request) => {
                Answer::new(200, content.as_bytes().to_vec()).with_type(kind)
            }
            _ => not_allowed("GET, HEAD"),
        })
    }
}

impl Route for Data {
    fn takes(&self, path: &str) -> bool {
        matches!(path, "/alerts" | "/health" | "/metrics" | "/plan" | "/status")
            || matches!(path.split('/').nth(1), Some("views" | "tables"))
    }

    fn answer(&self, request: Request) -> Answer {
        let (Ok(answer) | Err(answer)) = if is_read(&request) {
            self.read(&request)
        } else if request.uri().path().starts_with("/tables") {
            self.write(&request)
        } else {
            Ok(not_allowed("GET, HEAD"))
        };
        confined(answer)
    }
}

impl Data {
    fn read(&self, request: &Request) -> Result<Answer, Answer> {
        let (path, query) = split_url(request);
        let wants_csv = header(request, "Accept").is_some_and(|types| types.contains("text/csv"));
        let parse = |columns| {
            Query::parse(query, columns, wants_csv).map_err(|why| Answer::text(400, &why))
        };
        let (question, is_split, query) = match path {
            "/plan" => return Ok(Answer::text(200, &self.manifest.plan.join("\n"))),
            "/metrics" => {
                let kind = "text/plain; version=0.0.4; charset=utf-8";
                return Ok(
                    Answer::new(200, self.runs.metrics(&self.manifest)?.text).with_type(kind)
                );
            }
            "/health" => return Ok(self.runs.health()?.with_type(JSON)),
            "/status" => {
                return Ok(Answer::new(200, self.runs.status(&self.manifest)?).with_type(JSON));
            }
            "/alerts" => {
                let query = parse(ALERT_COLUMNS)?;
                (Question::Alerts { most: query.rows_needed() }, true, query)
            }
            _ if path.starts_with("/tables") => {
                let Table { input, columns, .. } = *self.table(path)?;
                let query = parse(columns)?;
                (Question::Table { input, most: query.rows_needed() }, false, query)
            }
            _ => {
                let View { output, rows, reads_stream } = *self.view(path)?;
                let query = parse(self.manifest.outputs[output].columns)?;
                let all = Question::View { output, most: query.rows_needed() };
                let keyed = |(column, keys)| Question::Keys { output, column, keys };
                (query.lookup(rows).map_or(all, keyed), reads_stream, query)
            }
        };
        let document = query.answer(&self.runs.rows(question, is_split)?);
        Ok(Answer::new(200, document).with_type(if query.is_csv { CSV } else { JSON }))
    }

    fn write(&self, request: &Request) -> Result<Answer, Answer> {
        let (path, query) = split_url(request);
        let table = self.table(path)?;
        let input = &self.manifest.inputs[table.input];
        let desk = self.runs.keeper(input)?;
        let write = match *request.method() {
            Method::DELETE => writes::deletion(table, input, query)?,
            Method::POST | Method::PUT if !query.is_empty() => {
                return Err(Answer::text(400, "a row goes in the body, with its key"));
            }
            Method::POST | Method::PUT => writes::rows(table, input, request.body())?,
            _ => return Ok(not_allowed("GET, HEAD, POST, PUT, DELETE")),
        };
        Ok(desk.write(write)?)
    }

    fn view(&self, path: &str) -> Result<&View, Answer> {
        let Manifest { views, outputs, .. } = self.manifest;
        let names: Vec<_> = views.iter().map(|view| outputs[view.output].name).collect();
        Ok(&views[named_in(path, "materialized view", &names)?])
    }

    fn table(&self, path: &str) -> Result<&Table, Answer> {
        let Manifest { tables, inputs, .. } = self.manifest;
        let names: Vec<_> = tables.iter().map(|table| inputs[table.input].name).collect();
        Ok(&tables[named_in(path, "table", &names)?])
    }
}

/// The place among `names` of the one in `/KIND/NAME`.
#[inline(never)]
fn named_in(path: &str, noun: &str, names: &[&str]) -> Result<usize, Answer> {
    let name = path[1..].split_once('/').map_or("", |(_, name)| name);
    let name = percent_decode_str(name).decode_utf8_lossy();
    find_name(&name, names).ok_or_else(|| Answer::text(404, &unknown(noun, &name, names)))
}

#[inline(never)]
fn split_url(request: &Request) -> (&str, &str) {
    (request.uri().path(), request.uri().query().unwrap_or_default())
}

fn is_read(request: &Request) -> bool {
    matches!(*request.method(), Method::GET | Method::HEAD)
}

fn not_allowed(methods: &'static str) -> Answer {
    Answer::text(405, &format!("this path takes {methods}")).with_header("Allow", methods)
}

fn confined(answer: Answer) -> Answer {
    HEADERS.iter().fold(answer, |answer, (name, value)| answer.with_header(name, value))
}
