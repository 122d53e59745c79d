//! The compiler of rule files. Text goes in and text comes out: it does no I/O.
//!
//! 1. [`parse`] reads the union of all dialects' syntax into trees with exact spans.
//! 2. `bind` resolves names, checks types and lowers the `dialect` into a `plan` of operators.
//! 3. `optimise` rewrites the plan, and removes what no output uses.
//! 4. `analyse` finds each operator's readers, and what bounds its state.
//! 5. `generate` writes Rust that calls `rulec_runtime`, and `explain` a description for people.

mod analyse;
mod bind;
mod connectors;
pub mod diagnostic;
mod dialect;
mod explain;
pub mod functions;
mod generate;
mod inputs;
mod optimise;
pub mod parse;
mod plan;
pub mod project;
pub mod types;

use std::collections::BTreeSet;

use analyse::Analysed;
pub use bind::Options;
use bind::Settings;
use connectors::Connector;
use diagnostic::{Diagnostic, Span};
pub use dialect::DIALECTS;
use dialect::Dialect;
pub use generate::{Embedding, TypedInput};
use optimise::Target;
use parse::ast::StatementKind;
use plan::Plan;

/// The stack on which every stage runs. It is ample for the deepest file that the limits allow.
const STACK_BYTES: usize = 512 << 20;

/// A rule file that compiles.
pub struct Program {
    name: String,
    version: String,
    analysed: Analysed,
    warnings: Vec<Diagnostic>,
}

/// Compiles the rule file called `name` for a binary. An error comes with every other diagnostic.
pub fn compile(name: &str, source: &str, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    with_room(|| Program::new(name, source, options, Target::Binary))
}

/// Compiles a rule file to the items that `rule!` expands to, as source text.
/// `runtime` is the path by which they name the runtime crate.
pub fn embed(name: &str, source: &str, runtime: &str) -> Result<Embedding, Vec<Diagnostic>> {
    with_room(|| {
        let program = Program::new(name, source, &Options::default(), Target::Embedded)?;
        Ok(generate::embedded(&program.analysed, name, &runtime.parse().unwrap_or_default()))
    })
}

impl Program {
    fn new(
        name: &str,
        source: &str,
        options: &Options,
        target: Target,
    ) -> Result<Self, Vec<Diagnostic>> {
        let dialect = options.dialect(source).map_err(|error| vec![error])?;
        let (mut plan, mut warnings) = check(source, dialect, options)
            .map_err(|errors| with_dialect_hint(errors, source, dialect, options))?;
        if let (Target::Embedded, Some(connector)) = (target, plan.connectors().next()) {
            let error = Diagnostic::error(connector.span, "`rule!` has no connectors or sinks");
            return Err(vec![error.help(
                "your program pushes the events and takes the results; `rulec build` makes a binary that connects",
            )]);
        }
        if let (Target::Binary, Some(function)) = (target, plan.functions.first()) {
            let error = Diagnostic::unsupported(function.span, "`CREATE FUNCTION` outside `rule!`");
            return Err(vec![error.help(
                "it names a function of your Rust program, so embed these rules with `rulec::rule!`",
            )]);
        }
        let usage = optimise::optimise(&mut plan, target);
        let analysed = Analysed::new(plan, usage);
        warnings.extend(analysed.growth_warnings());
        warnings.dedup();
        Ok(Self { name: name.to_owned(), version: String::new(), analysed, warnings })
    }

    /// The same program, whose binary answers `--version` with its name and this.
    #[must_use]
    pub fn with_version(self, version: String) -> Self {
        Self { version, ..self }
    }

    /// What may be a mistake, though it compiles.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The plan, for people.
    pub fn explain(&self) -> String {
        with_room(|| explain::explain(&self.analysed))
    }

    /// The formatted source of the binary.
    pub fn main_rs(&self) -> String {
        with_room(|| generate::binary(&self.analysed, &self.name, &self.version))
    }

    /// The features of the runtime that the binary needs.
    pub fn runtime_features(&self) -> Vec<&'static str> {
        let needed = self.analysed.plan.connectors().flat_map(Connector::runtime_features);
        ["shell"].into_iter().chain(needed.copied().collect::<BTreeSet<_>>()).collect()
    }
}

/// Parses and binds. Gives the plan with its warnings, or else every diagnostic.
fn check(
    source: &str,
    dialect: &'static Dialect,
    options: &Options,
) -> Result<(Plan, Vec<Diagnostic>), Vec<Diagnostic>> {
    let (statements, errors) = parse::parse(source, dialect.syntax);
    if !errors.is_empty() {
        return Err(errors);
    }
    let (settings, mut diagnostics) = Settings::new(dialect, options, &statements);
    let (plan, found) = bind::bind(source, &statements, &settings);
    diagnostics.extend(found);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    if statements.is_empty() {
        diagnostics.push(
            Diagnostic::error(Default::default(), "the file has no rule")
                .help("write one like `SELECT * FROM readings WHERE temperature > 30`"),
        );
    }
    if diagnostics.iter().all(|diagnostic| diagnostic.is_warning) {
        Ok((plan, diagnostics))
    } else {
        Err(diagnostics)
    }
}

/// Says so if a file that fails in the default dialect compiles in another.
fn with_dialect_hint(
    mut errors: Vec<Diagnostic>,
    source: &str,
    dialect: &Dialect,
    options: &Options,
) -> Vec<Diagnostic> {
    let first = errors.iter_mut().find(|diagnostic| !diagnostic.is_warning);
    // A near name is a likelier cause than a dialect in which any name is a field or a stream.
    let needs_hint = |error: &&mut Diagnostic| {
        !error
            .help
            .as_ref()
            .is_some_and(|help| help.contains("--dialect") || help.starts_with("did you mean"))
    };
    if let Some(error) = first.filter(needs_hint).filter(|_| dialect.name == dialect::DEFAULT.name)
    {
        let fitting: Vec<_> = dialect::NAMED
            .into_iter()
            .filter(|other| could_be_written_for(other, source, error.span))
            .filter(|other| check(source, other, options).is_ok())
            .map(|other| format!("`--dialect {}`", other.name))
            .collect();
        if !fitting.is_empty() {
            let earlier = error.help.take().map_or(String::new(), |help| help + "\n");
            error.help = Some(format!(
                "{earlier}if it was written for another system: it compiles with {}",
                fitting.join(" or ")
            ));
        }
    }
    errors
}

/// Whether a system has the kind of statement in which `place` is.
fn could_be_written_for(system: &Dialect, source: &str, place: Span) -> bool {
    let (statements, _) = parse::parse(source, system.syntax);
    let statement = statements.iter().rfind(|statement| statement.span.start <= place.start);
    match statement.map(|statement| &statement.kind) {
        Some(StatementKind::CreateSink(_)) => system.relations.declares_sinks,
        Some(StatementKind::CreateAlert(_)) => false,
        _ => true,
    }
}

/// Runs a stage on a stack of known size, whatever the caller's is.
fn with_room<T: Send>(stage: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, stage);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
