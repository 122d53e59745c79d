//! Keeps the manual true to the compiler.

use std::fs;
use std::path::{Path, PathBuf};

use rulec_compiler::{Options, compile, functions};

/// The folder of the README and `docs`. The packaged crate has neither.
fn repository() -> Option<&'static Path> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let is_packaged = package.join("Cargo.toml.orig").exists();
    package.parent().filter(|_| !is_packaged)
}

fn pages(repository: &Path) -> Vec<PathBuf> {
    let docs = fs::read_dir(repository.join("docs")).expect("the docs can be listed");
    docs.map(|entry| entry.expect("the docs can be listed").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository.join("README.md")])
        .collect()
}

/// The text of each `sql` block, with the number of the line that opens it.
fn sql_blocks(page: &str) -> Vec<(usize, String)> {
    let (mut lines, mut blocks) = ((1..).zip(page.lines()), Vec::new());
    while let Some((number, _)) = lines.find(|(_, line)| line.trim() == "```sql") {
        let block = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
        blocks.push((number, block.collect::<Vec<_>>().join("\n")));
    }
    blocks
}

#[test]
fn the_function_reference_is_current() {
    let Some(repository) = repository() else { return };
    let (path, reference) = (repository.join("docs/functions.md"), functions::reference());
    if std::env::var_os("RULEC_UPDATE_DOCS").is_some() {
        fs::write(&path, &reference).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap().lines().eq(reference.lines()),
        "docs/functions.md is out of date: run this test with RULEC_UPDATE_DOCS=1"
    );
}

#[test]
fn every_sql_block_compiles() {
    let Some(repository) = repository() else { return };
    let (mut count, mut errors) = (0, Vec::new());
    for path in pages(repository) {
        for (line, sql) in sql_blocks(&fs::read_to_string(&path).unwrap()) {
            count += 1;
            let diagnostics = compile("manual.sql", &sql, &Options::default()).err();
            for diagnostic in diagnostics.into_iter().flatten() {
                errors.push(format!("{}:{line}: {}", path.display(), diagnostic.message));
            }
        }
    }
    assert!(count > 0, "the manual has no SQL");
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
