//! The page, in headless Chromium.

use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::common::free_port;
use crate::running::{PLANT, Running, curl, eventually, reading};

/// A browser, driven by WebDriver.
struct Browser {
    driver: Child,
    port: u16,
    session: String,
    profile: TempDir,
}

impl Browser {
    /// Starts one, or says that the test is skipped. With `RULEC_NO_SKIP` set, that fails the test.
    fn start() -> Option<Self> {
        let (port, mut command) = (free_port(), Command::new("chromedriver"));
        let Ok(driver) = command.arg(format!("--port={port}")).stdout(Stdio::null()).spawn() else {
            assert!(std::env::var_os("RULEC_NO_SKIP").is_none(), "chromedriver is not installed");
            eprintln!("skipped: there is no chromedriver on the PATH");
            return None;
        };
        let mut browser =
            Self { driver, port, session: "/session".into(), profile: tempdir().unwrap() };
        eventually(|| curl(port, "/status", &[]).0 == 200);
        let profile = format!("--user-data-dir={}", browser.profile.path().display());
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            &profile,
        ];
        let is_root = browser.profile.path().metadata().unwrap().uid() == 0;
        flags.extend(is_root.then_some("--no-sandbox"));
        let wanted = json!({"alwaysMatch": {"goog:chromeOptions": {"args": flags}}});
        let session = browser.post("", json!({"capabilities": wanted}));
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    fn post(&self, command: &str, body: Value) -> Value {
        let (path, body) = (format!("{}{command}", self.session), body.to_string());
        let (status, answer) = curl(self.port, &path, &["--data-raw", &body]);
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
    }

    fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// The text that an element shows.
    fn text(&self, id: &str) -> String {
        let text = self.run(&format!("return document.getElementById('{id}').innerText"));
        text.as_str().unwrap().to_owned()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        curl(self.port, &self.session, &["--request", "DELETE"]);
        self.driver.kill().and_then(|()| self.driver.wait()).ok();
    }
}

#[test]
fn an_alert_appears_and_clears_without_a_reload() {
    const MARKUP: &str = "<img src=x><b>oven</b>";
    let Some(browser) = Browser::start() else { return };
    let folder = tempdir().unwrap();
    let mut plant =
        Running::start_with(&PLANT, folder.path(), |it| it.env("RULEC_TOKEN", "s3cret"));
    let limit = json!({"device": MARKUP, "high": 50}).to_string();
    let write = ["--oauth2-bearer", "s3cret", "--data-raw", &limit];
    assert_eq!(curl(plant.port, "/tables/limits", &write).0, 200);

    browser.post("/url", json!({"url": format!("http://127.0.0.1:{}/", plant.port)}));
    eventually(|| browser.text("health") == "Needs a token");
    browser.run("window.isFirstLoad = true; token.value = 's3cret'; login.requestSubmit()");
    eventually(|| browser.text("health") == "Healthy");
    assert_eq!(browser.text("alerts"), "");

    plant
        .pipe(&(reading(MARKUP, 51.0, 1.0) + &reading(MARKUP, 1.0, 1.0).replace("1.0", "\"<i>\"")));
    for (id, text) in [("alerts", MARKUP), ("relations", "51"), ("rejects", "<i>")] {
        eventually(|| browser.text(id).contains(text));
    }
    assert_eq!(browser.run("return document.querySelectorAll('img, i, td b').length"), 0);

    plant.pipe(&reading(MARKUP, 49.0, 2.0));
    eventually(|| browser.text("alerts").is_empty());
    drop(plant);
    eventually(|| browser.text("health") == "Not connected");
    assert_eq!(browser.run("return window.isFirstLoad"), true);
}
