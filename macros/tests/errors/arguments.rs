rulec_macros::rule!(SELECT device FROM readings);
rulec_macros::rule!(file = "absent.sql");

fn main() {}
