//! Requests to a port of loopback.

use std::process::Command;

/// The status and body of an answer. The status is 0 if there was none.
pub fn curl(port: u16, path: &str, arguments: &[&str]) -> (u16, String) {
    let mut command = Command::new("curl");
    command.args(["--silent", "--globoff", "--noproxy", "*", "--write-out", "%{http_code}"]);
    let output = command.args(arguments).arg(format!("http://127.0.0.1:{port}{path}")).output();
    let mut body = String::from_utf8(output.expect("curl is installed").stdout).unwrap();
    let status = body.split_off(body.len() - 3).parse().unwrap();
    (status, body.trim_end().to_owned())
}
