rulec_macros::rule!("SELECT device FORM readings");

rulec_macros::rule!(
    r#"CREATE SOURCE readings (device VARCHAR, temperature REAL);
       SELECT '°C', temprature FROM readings
       WHERE device > 5"#
);

fn main() {}
