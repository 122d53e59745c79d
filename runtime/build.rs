//! Tells cargo to embed the source again when a file is added, which `include_dir!` cannot do.

fn main() {
    println!("cargo::rerun-if-changed=src");
}
