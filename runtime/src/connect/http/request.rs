//! From a row to a request.

use serde_json::value::{RawValue, to_raw_value};
use ureq::http::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use ureq::http::{HeaderName, HeaderValue, Method, Request, Uri};

use super::template::{self, Template};
use crate::connect::{Letter, Settings, cells};

pub struct Recipe {
    method: Method,
    url: Url,
    /// A later one replaces an earlier one with its name.
    headers: Vec<(HeaderName, Template)>,
    body: Body,
    /// What is added to a JSON body here, so that a secret is in no row.
    members: Vec<(&'static str, Box<RawValue>)>,
}

enum Url {
    Column(String),
    Written(Template),
}

enum Body {
    Row,
    /// A column, as text or as JSON.
    Text(String),
    Json(String),
}

impl Recipe {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let columns: Vec<_> =
            settings.get("fields").iter().flat_map(|all| all.split(',')).collect();
        let sample = |template: &Template| template.fill(|_| Ok("x".into()));
        let url = match settings.get("url.field") {
            Some(column) => Url::Column(column.into()),
            None => {
                let template = Template::new(settings.require("url")?, &columns);
                parse_url(&sample(&template)?).map_err(|fault| format!("`url` {fault}"))?;
                let after_scheme = template.start.split_once("://").unwrap_or_default().1;
                if !template.is_constant() && !after_scheme.contains(['/', '?']) {
                    return Err(
                        "a column in `url` can be in its path or query, not its host".into()
                    );
                }
                Url::Written(template)
            }
        };
        let content_type = settings.get("content_type").unwrap_or("application/json");
        let prefixed = |prefix| {
            settings
                .all()
                .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value)))
        };
        let mut headers = Vec::new();
        for (name, value) in
            [(CONTENT_TYPE.as_str(), content_type)].into_iter().chain(prefixed("header."))
        {
            let name = HeaderName::try_from(name)
                .ok()
                .filter(|name| ![CONTENT_LENGTH, TRANSFER_ENCODING].contains(name))
                .ok_or_else(|| format!("the header `{name}` cannot be set"))?;
            let template = Template::new(value.trim(), &columns);
            header_value(&name, sample(&template)?)?;
            headers.push((name, template));
        }
        let body = match (settings.get("body.field"), settings.get("body.type")) {
            (None, _) => Body::Row,
            (Some(column), Some("text")) => Body::Text(column.into()),
            (Some(column), _) => Body::Json(column.into()),
        };
        let members = prefixed("member.").map(|(name, value)| Ok((name, to_raw_value(value)?)));
        let members =
            members.collect::<serde_json::Result<_>>().map_err(|error| error.to_string())?;
        let method = settings.parse("method")?.unwrap_or(Method::POST);
        Ok(Self { method, url, headers, body, members })
    }

    pub fn has_url_column(&self) -> bool {
        matches!(self.url, Url::Column(_))
    }

    /// The request for a row, or why there can be none.
    pub fn request(&self, letter: &Letter) -> Result<Request<Vec<u8>>, String> {
        let cells = cells::of(letter)?;
        let text = |column: &str| template::text(&cells, column).map(String::from);
        let mut request = Request::new(match &self.body {
            Body::Row => letter.json.clone(),
            Body::Text(column) => text(column)?.into(),
            Body::Json(column) => text(column).map(|_| cells[column].get())?.into(),
        });
        if !self.members.is_empty() {
            *request.body_mut() =
                self.with_members(request.body()).map_err(|_| "the body is not a JSON object")?;
        }
        let url = match &self.url {
            Url::Column(column) => text(column)?,
            Url::Written(url) => url.fill(|column| template::url_part(&cells, column))?,
        };
        *request.uri_mut() = parse_url(&url).map_err(|fault| format!("the URL {fault}"))?;
        *request.method_mut() = self.method.clone();
        let (id_header, headers) =
            (HeaderName::from_static("idempotency-key"), request.headers_mut());
        headers.insert(&id_header, header_value(&id_header, letter.id.clone())?);
        for (name, value) in &self.headers {
            headers.insert(name, header_value(name, value.fill(text)?)?);
        }
        Ok(request)
    }

    fn with_members(&self, object: &[u8]) -> serde_json::Result<Vec<u8>> {
        let mut object: cells::Cells = serde_json::from_slice(object)?;
        object.extend(self.members.iter().map(|(name, value)| ((*name).to_owned(), &**value)));
        serde_json::to_vec(&object)
    }
}

/// An error does not repeat the URL, which may be a secret.
fn parse_url(url: &str) -> Result<Uri, String> {
    let url: Uri = url.trim().parse().map_err(|error| format!("is not valid: {error}"))?;
    let is_http = matches!(url.scheme_str(), Some("http" | "https"));
    if is_http && url.host().is_some_and(|host| !host.is_empty()) {
        Ok(url)
    } else {
        Err("must start with http:// or https:// and a host".into())
    }
}

fn header_value(name: &HeaderName, value: String) -> Result<HeaderValue, String> {
    HeaderValue::try_from(value).map_err(|_| format!("the header `{name}` has a control character"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{Change, Connector};

    fn recipe(options: &'static [(&str, &str)]) -> Result<Recipe, String> {
        Recipe::new(&Settings::new("pager", Connector { kind: "http", options }, &|_| None)?)
    }

    fn request(recipe: &Recipe, json: &str) -> Result<Request<Vec<u8>>, String> {
        recipe.request(&Letter { id: "7".into(), change: Change::Insert, json: json.into() })
    }

    #[test]
    fn a_value_stays_one_part_of_a_url_or_header() {
        let options = &[("url", "http://h/{d}?q={d}"), ("header.X", "{a} {h}"), ("fields", "d,h")];
        let recipe = recipe(options).unwrap();
        let made = request(&recipe, r#"{"d":"../é?a=b#{h}","h":1.50}"#).unwrap();
        let part = "..%2F%C3%A9%3Fa%3Db%23%7Bh%7D";
        assert_eq!(made.uri().to_string(), format!("http://h/{part}?q={part}"));
        assert_eq!(made.headers()["x"], "{a} 1.50");
        for (row, fault) in [
            (r#"{"d":"..","h":1}"#, "`d` is '..', which changes the path"),
            (r#"{"d":null,"h":1}"#, "`d` is null"),
            (r#"{"d":1,"h":"a\r\nB: c"}"#, "the header `x` has a control character"),
        ] {
            assert_eq!(request(&recipe, row).unwrap_err(), fault);
        }
    }

    #[test]
    fn a_row_chooses_the_host_only_as_a_whole_url() {
        assert!(recipe(&[("url", "http://h{d}/"), ("fields", "d")]).is_err());
        let recipe = recipe(&[("url.field", "url")]).unwrap();
        assert_eq!(request(&recipe, r#"{"url":"https://h/a"}"#).unwrap().uri(), "https://h/a");
        for wrong in ["file:///a", "/a", "http://h/a b", "http://h/\\r\\nA:b"] {
            assert!(request(&recipe, &format!(r#"{{"url":"{wrong}"}}"#)).is_err(), "{wrong}");
        }
    }
}
