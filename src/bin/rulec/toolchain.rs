//! Finding a Rust toolchain that can build for a platform, and starting its tools undisturbed.

use std::env::{self, consts};
use std::ffi::OsStr;
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use rulec_compiler::project::RUST_VERSION;
use semver::{Version, VersionReq};

use crate::failure::{Failure, Result};

/// How the names of variables that are meant for some other build start.
const FOREIGN_VARIABLES: &[&str] = &[
    "CARGO_BUILD_TARGET",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_MAKEFLAGS",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PROFILE_",
    "CARGO_UNSTABLE_",
    "OUT_DIR",
];

/// The C compiler that links for a target, as Linux distributions name it.
pub struct CrossCompiler {
    target: &'static str,
    pub program: &'static str,
    debian_packages: &'static str,
}

const CROSS_COMPILERS: &[CrossCompiler] = &[
    CrossCompiler {
        target: "aarch64-unknown-linux-gnu",
        program: "aarch64-linux-gnu-gcc",
        debian_packages: "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    },
    CrossCompiler {
        target: "armv7-unknown-linux-gnueabihf",
        program: "arm-linux-gnueabihf-gcc",
        debian_packages: "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross",
    },
    CrossCompiler {
        target: "x86_64-unknown-linux-gnu",
        program: "x86_64-linux-gnu-gcc",
        debian_packages: "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
    },
];

/// Where a binary is to run.
#[derive(Default, clap::Args)]
pub struct Platform {
    /// Build for another system, such as aarch64-unknown-linux-gnu
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Link the C library in, so that the binary needs no shared libraries
    #[arg(long = "static")]
    is_static: bool,
}

impl Platform {
    /// Tells platforms apart, even when several machines share a cache.
    pub fn name(&self) -> String {
        format!("{} {} {:?} {}", consts::ARCH, consts::OS, self.target, self.is_static)
    }

    /// The file name of an executable called `name`.
    pub fn executable(&self, name: &Path) -> PathBuf {
        let is_windows = self.target.as_deref().unwrap_or(consts::OS).contains("windows");
        if is_windows { name.with_added_extension("exe") } else { name.to_owned() }
    }
}

/// A rustc that is new enough, and has the standard library of the target.
pub struct Toolchain {
    /// All that rustc says of its version.
    pub version: String,
    pub host: String,
    pub target: String,
    pub is_static: bool,
}

impl Toolchain {
    pub fn find(platform: &Platform) -> Result<Self> {
        let version = ask_rustc(&["-vV"])?.map_err(|complaint| {
            Failure::build(format!("rustc does not work:\n{complaint}")).help(how_to_install())
        })?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
        let (Some(release), Some(host)) = (field("release: "), field("host: ")) else {
            return Err(Failure::build(format!("cannot read rustc's version in:\n{version}")));
        };
        check_release(release)?;
        let host = host.to_owned();
        platform.target.as_deref().map_or(Ok(()), check_target)?;
        let target = platform.target.clone().unwrap_or_else(|| host.clone());
        Ok(Self { version, host, target, is_static: platform.is_static })
    }

    /// Whether it links as it does for build scripts, which are the first thing that cargo links.
    pub fn is_plain(&self) -> bool {
        self.target == self.host && !self.is_static
    }

    pub fn cross_compiler(&self) -> Option<&'static CrossCompiler> {
        CROSS_COMPILERS.iter().find(|known| known.target == self.target && self.target != self.host)
    }

    /// The variable that tells cargo which linker to use.
    pub fn linker_variable(&self) -> String {
        format!("CARGO_TARGET_{}_LINKER", self.target.to_uppercase().replace(['-', '.'], "_"))
    }

    /// What to do when linking fails.
    pub fn linker_help(&self) -> String {
        let Self { target, host, .. } = self;
        let mut help = if target == host {
            "Rust needs a C linker: install build-essential (Debian, Ubuntu), gcc (Fedora) or \
             Xcode's command line tools (macOS)"
                .to_owned()
        } else {
            format!("install a C compiler for {target}, and name it in {}", self.linker_variable())
        };
        if let Some(CrossCompiler { debian_packages, .. }) = self.cross_compiler() {
            help += &format!("\non Debian or Ubuntu, `apt install {debian_packages}` is enough");
        }
        if self.is_static {
            help += "\n--static also needs a static C library, such as Fedora's glibc-static";
        }
        help
    }
}

fn check_release(release: &str) -> Result<()> {
    // A beta or a nightly counts as the release that it leads to.
    let number = Version::parse(release.split('-').next().unwrap_or(release));
    let needed = VersionReq::parse(RUST_VERSION).map_err(Failure::build)?;
    if number.is_ok_and(|number| needed.matches(&number)) {
        return Ok(());
    }
    let message = format!("rulec needs Rust {RUST_VERSION} or later, but rustc is {release}");
    Err(Failure::build(message).help("run `rustup update`, or install Rust from https://rustup.rs"))
}

fn check_target(target: &str) -> Result<()> {
    match ask_rustc(&["--print=target-libdir", &format!("--target={target}")])? {
        Ok(library) if Path::new(library.trim_end()).is_dir() => Ok(()),
        Ok(_) => Err(Failure::build(format!("Rust's library for {target} is not installed"))
            .help(format!("run `rustup target add {target}`"))),
        Err(_) => Err(Failure::usage(format!("rustc knows no target `{target}`"))
            .help("`rustc --print target-list` lists the targets")),
    }
}

/// What rustc answers, or else its complaint.
fn ask_rustc(arguments: &[&str]) -> Result<Result<String, String>> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = tool(rustc)?.args(arguments).output().map_err(|e| cannot_start("rustc", &e))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

/// A command that takes no settings from the project, if any, in which the user stands.
pub fn tool(program: impl AsRef<OsStr>) -> io::Result<Command> {
    let mut command = Command::new(program);
    // Cargo and rustup look for settings in the current folder and all its parents.
    command.current_dir(path::MAIN_SEPARATOR_STR);
    for (name, value) in env::vars_os() {
        let Some(name) = name.to_str() else { continue };
        if FOREIGN_VARIABLES.iter().any(|start| name.starts_with(start)) {
            command.env_remove(name);
        } else if matches!(name, "CARGO_HOME" | "RUSTUP_HOME") && !value.is_empty() {
            command.env(name, path::absolute(value)?);
        }
    }
    Ok(command)
}

pub fn cannot_start(program: &str, error: &io::Error) -> Failure {
    Failure::build(format!("cannot start {program}: {error}")).help(how_to_install())
}

fn how_to_install() -> String {
    format!("rulec builds with cargo; install Rust {RUST_VERSION} or later from https://rustup.rs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_compare_as_numbers() {
        for release in [&format!("{RUST_VERSION}.0-beta.2"), "1.200.1"] {
            assert!(check_release(release).is_ok(), "{release}");
        }
        assert!(check_release("1.9.0").unwrap_err().message.contains("rustup update"));
    }
}
