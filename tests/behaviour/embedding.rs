//! The Rust that `rule!` gives its user: names, types and the file form.

mod pumps {
    rulec::rule!(
        "CREATE SOURCE readings (pump VARCHAR, amps DOUBLE PRECISION, starts BIGINT);
         SELECT pump, amps - lag(amps) OVER (PARTITION BY pump) AS rise FROM readings"
    );
}

#[test]
fn typed_events_and_json_share_state_across_threads() -> Result<(), rulec::Rejects> {
    let mut rule = pumps::Rule::default();
    let pump = String::from("p1");
    let first = pumps::Readings { pump: Some(&pump), amps: Some(4.0), ..Default::default() };
    rule.push(first, |_| {})?;
    drop(pump);

    let worker = std::thread::spawn(move || {
        let mut rises = Vec::new();
        rule.push_json(br#"{"pump": "p1", "amps": 6.5}"#, |row| rises.push(row.rise))
            .map(|()| rises)
    });
    assert_eq!(worker.join().unwrap()?, [Some(2.5)]);
    Ok(())
}

#[test]
fn rules_with_nothing_to_start_save_their_state_and_end() -> Result<(), rulec::Rejects> {
    let reading = |amps| pumps::Readings { pump: Some("p1"), amps: Some(amps), starts: None };
    let mut rule = pumps::Rule::new();
    rule.push(reading(4.0), |_| {})?;
    let (mut rule, mut rises) = (pumps::Rule::restore(&rule.save()).unwrap(), Vec::new());
    rule.push(reading(5.0), |row| rises.push(row.rise))?;
    let mut rule = pumps::Rule::restore(&rule.save()).unwrap();
    rule.push(reading(7.0), |row| rises.push(row.rise))?;
    rule.finish(|_| {})?;
    let rejects = rule.push(reading(8.0), |row| rises.push(row.rise)).unwrap_err();
    assert_eq!(rejects.to_string(), "`finish` has ended the input");
    assert_eq!(rises, [Some(1.0), Some(2.0)]);
    Ok(())
}

mod odd_names {
    rulec::rule!(
        r#"CREATE SOURCE "self" ("type" INT, "fn" INT, "Flow Rate" INT, "1st" INT, cx INT);
           SELECT "type", "fn" AS "match", "Flow Rate", "1st" + cx AS "out" FROM "self""#
    );
}

#[test]
fn names_that_rust_forbids_are_adapted() -> Result<(), rulec::Rejects> {
    let event = br#"{"type": 1, "fn": 2, "Flow Rate": 3, "1st": 4, "cx": 5}"#;
    let mut rows = Vec::new();
    odd_names::Rule::new().push_json(event, |row| rows.push(row))?;
    let [type_column, match_column, flow_rate, out] = [1, 2, 3, 9].map(Some);
    assert_eq!(rows, [odd_names::Output { type_column, match_column, flow_rate, out }]);
    Ok(())
}

case! { names_can_hold_any_text:
    r#"CREATE SOURCE "Option" ("温度" INT, "湿度" INT, "größe" INT, "a""b" INT, "*/ {x} \" INT, "a b" INT, a_b INT);
       SELECT "温度" + "湿度" AS "crate", "größe" AS "_", "a""b", "*/ {x} \", "a b", a_b FROM "Option""#
    push_json {"温度": 1, "湿度": 2, "größe": 4, "a\"b": 5, "*/ {x} \\": 6, "a b": 7, "a_b": 8}
        => ["3, 4, 5, 6, 7, 8"];
}

case! { inputs_can_be_named_like_generated_items:
    "CREATE SOURCE rule (v INT); CREATE SOURCE output (v INT); CREATE SOURCE result (v INT);
     CREATE SOURCE default_ (v INT);
     SELECT v FROM rule UNION ALL SELECT v FROM output UNION ALL SELECT v FROM result
     UNION ALL SELECT v FROM default_"
    push_rule_json {"v": 1} => ["1"];
    push_output_json {"v": 2} => ["2"];
}

mod quoting {
    rulec::rule!(r#"SELECT 'it''s "}; \n {0}' AS note FROM s"#);
}

#[test]
fn a_literal_stays_text() -> Result<(), rulec::Rejects> {
    let mut notes = Vec::new();
    quoting::Rule::new().push_json(b"{}", |row| notes.extend(row.note.map(str::to_owned)))?;
    assert_eq!(notes, [r#"it's "}; \n {0}"#]);
    Ok(())
}

mod overheating {
    rulec::rule!(file = "examples/overheating/rules.sql");
}

#[test]
fn rules_can_come_from_a_file() -> Result<(), rulec::Rejects> {
    let mut states = Vec::new();
    let readings = include_bytes!("../../examples/overheating/readings.jsonl");
    overheating::Rule::new().push_json(readings, |row| {
        if let overheating::Output::Overheating(alert) = row {
            states.extend(alert.state.map(str::to_owned));
        }
    })?;
    assert_eq!(states, ["raised", "cleared"]);
    Ok(())
}
