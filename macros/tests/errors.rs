//! What rustc shows for a wrong use of `rule!`. `TRYBUILD=overwrite` rewrites the expected text.

#[test]
fn errors_point_into_the_sql() {
    trybuild::TestCases::new().compile_fail("tests/errors/*.rs");
}
