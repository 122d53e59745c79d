//! The text of the cargo project around a generated `main.rs`.

use askama::Template;

/// The name of the generated package, and of its binary.
pub const PACKAGE: &str = "rules";

/// The folder of the project in which the manifest expects the runtime's source.
pub const RUNTIME_FOLDER: &str = "runtime";

/// The oldest Rust that builds the project.
pub const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// The release profile. It prints as TOML that suits a manifest and a cargo configuration alike.
#[derive(Clone, Copy, Template)]
#[template(path = "profile.toml", escape = "none")]
pub struct Profile {
    /// Whether to build sooner, at the price of a slower binary.
    pub quick: bool,
}

#[derive(Template)]
#[template(path = "manifest.toml", escape = "none")]
struct Manifest<'a> {
    version: &'a str,
    rust_version: &'a str,
    features: &'a [&'a str],
    profile: Profile,
}

/// The `Cargo.toml` of a project that needs these `features` of the runtime.
pub fn manifest(features: &[&str], profile: Profile) -> String {
    let version = env!("CARGO_PKG_VERSION");
    Manifest { version, rust_version: RUST_VERSION, features, profile }.to_string()
}
