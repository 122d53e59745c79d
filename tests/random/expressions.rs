//! Scalar expressions over every type, compared value by value with Postgres.

use serde_json::Value;

use crate::grammar::{Grammar, Production};
use crate::postgres::Postgres;

const RULES: usize = 16;
const COLUMNS: usize = 10;

/// The names are awkward for Rust: keywords, the generator's own variables, quotes and other scripts.
pub const COLUMN_LIST: &str = r#"id INTEGER, "match" BOOLEAN, "mod" SMALLINT, "fn" INTEGER,
    "Self" INTEGER, "cx" BIGINT, "it's" NUMERIC, "温度" DOUBLE PRECISION, "a""b\" DOUBLE PRECISION,
    "type" VARCHAR, "{0} */" VARCHAR, "1st" DATE, "_" TIMESTAMP, "async" TIMESTAMPTZ, "Vec" INTEGER[],
    "r#" JSONB"#;

/// A value for each of those columns.
const EVENT: &str = r#"{"match": <$bool>, "mod": <$int>, "fn": <$int>, "Self": <$int>, "cx": <$big>,
    "it's": <$decimal>, "温度": <$decimal>, "a\"b\\": <$decimal>, "type": <$text>, "{0} */": <$text>,
    "1st": <$date>, "_": <$time>, "async": <$instant>, "Vec": <$array>, "r#": <$json>"#;

/// Left out are results whose digits differ by design: those of `REAL`, and unrounded quotients of `NUMERIC`.
#[rustfmt::skip]
pub const EXPRESSIONS: &[Production] = &[
    ("$bool", &["null", "true", "false"], &[]),
    ("$int", &["null", "0", "1", "-1", "2", "3", "-7", "12", "32767"], &[]),
    ("$big", &["null", "0", "5", "-3", "4294967296", "9223372036854775807"], &[]),
    ("$decimal", &["null", "0", "0.5", "1.5", "2.5", "-2.5", "3.125", "-0.1", "100", "1234.56"], &[]),
    ("$text", &["null", r#""""#, r#""a""#, r#""pump 12""#, r#"" Ab,c ""#, r#""温度%""#, r#""42""#, r#""it's \"\\""#], &[]),
    ("$date", &["null", r#""2024-02-29""#, r#""1969-12-31""#, r#""2026-01-31""#], &[]),
    ("$time", &["null", r#""2024-02-29T23:59:59.5""#, r#""2026-01-31T00:00:00""#, r#""1969-07-20T20:17:40""#], &[]),
    ("$instant", &["null", r#""2026-03-29T01:30:00Z""#, r#""2026-03-29T01:30:07.25+02:00""#, r#""2025-12-31T23:00:00Z""#], &[]),
    ("$array", &["null", "[]", "[1]", "[3, null, 1]", "[2, 2, 12]"], &[]),
    ("$json", &["null", "{}", r#"{"a": 1, "b": {"c": "x"}}"#, r#"{"a": [1, "a"]}"#, r#"["a", 2]"#], &[]),
    ("compare", &["=", "<>", "<", "<=", ">", ">="], &[]),
    ("small", &["0", "1", "2", "3", "(-1)", "\"Self\""], &[]),
    ("unit", &["year", "quarter", "month", "week", "day", "hour", "minute", "second"], &[]),
    ("bool", &["\"match\"", "true", "false", "NULL::boolean"], &[
        "(<bool> AND <bool>)", "(<bool> OR <bool>)", "(NOT <bool>)", "(<bool> IS TRUE)", "(<bool> IS NOT FALSE)",
        "(<int> <compare> <int>)", "(<big> <compare> <numeric>)", "(<float> <compare> <numeric>)",
        "(<text> <compare> <text>)", "(<date> <compare> <time>)", "(<instant> <compare> <instant>)",
        "(<interval> <compare> <interval>)", "(<array> <compare> <array>)", "(<bytes> <compare> <bytes>)",
        "(<int> BETWEEN <int> AND <big>)", "(<int> NOT IN (1, <int>, 3))", "(<int> IN (0, 1, 2, 3, 4, 5, 6, 7, 12))",
        "(<text> IS NULL)", "(<numeric> IS DISTINCT FROM <numeric>)", "(<int> <compare> ANY (<array>))",
        "(<int> <compare> ALL (<array>))", "(<text> LIKE '%p_%')", "(<text> NOT ILIKE '%a%')", "(<text> ~ '[0-9]+$')",
        "starts_with(<text>, <text>)", "(<json> ? 'a')", "(<json> @> '{\"a\": 1}')", "nullif(<bool>, <bool>)",
    ]),
    ("int", &["\"fn\"", "\"Self\"", "\"mod\"", "0", "2", "(-5)", "NULL::integer"], &[
        "(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> / <int>)", "(<int> % <int>)", "(- <int>)",
        "abs(<int>)", "(<int> & <int>)", "(<int> | <int>)", "(<int> # <int>)", "(~ <int>)", "(<int> >> 1)",
        "CAST(<numeric> AS integer)", "CAST(<float> AS integer)", "CAST(<bool> AS integer)", "CAST(\"type\" AS integer)",
        "length(<text>)", "octet_length(<text>)", "position(<text> IN <text>)", "ascii(<text>)", "(<date> - <date>)",
        "coalesce(<int>, <int>)", "nullif(<int>, <int>)", "greatest(<int>, <int>)", "least(<int>, <int>, 1)",
        "CASE WHEN <bool> THEN <int> ELSE <int> END", "CASE <int> WHEN <int> THEN 1 WHEN 2 THEN <int> END",
        "(<array>)[<small>]", "cardinality(<array>)", "array_position(<array>, <small>)", "get_byte(<bytes>, <small>)",
    ]),
    ("big", &["\"cx\"", "3000000000", "NULL::bigint"], &[
        "(<big> + <int>)", "(<int> * <big>)", "(<big> / <int>)", "(<big> % <big>)", "CAST(<int> AS bigint)",
        "(<big> & <int>)", "coalesce(<int>, <big>)",
    ]),
    ("numeric", &["\"it's\"", "1.5", "(-0.25)", "NULL::numeric"], &[
        "(<numeric> + <int>)", "(<numeric> - <numeric>)", "(<numeric> * <numeric>)", "round(<numeric> / <numeric>, 3)",
        "(<numeric> % <numeric>)", "round(<numeric>)", "round(<numeric>, <small>)", "trunc(<numeric>, 1)", "ceil(<numeric>)",
        "floor(<numeric>)", "sign(<numeric>)", "abs(<numeric>)", "CAST(<numeric> AS numeric(20, 1))",
        "extract(<unit> FROM <time>)", "extract(<unit> FROM <instant>)", "extract(dow FROM <date>)",
        "extract(epoch FROM <instant>)", "extract(hour FROM <interval>)", "greatest(<numeric>, <int>)",
    ]),
    ("float", &["\"温度\"", r#""a""b\""#, "0.5::float8", "NULL::float8"], &[
        "(<float> + <numeric>)", "(<float> - <int>)", "(<float> * <float>)", "(<float> / <float>)", "round(<float>)",
        "trunc(<float>)", "ceil(<float>)", "sqrt(<float>)", "power(<float>, 2)", "abs(<float>)", "CAST(<big> AS float8)",
        "least(<float>, <float>)", "CASE WHEN <bool> THEN <float> ELSE <int> END", "date_part('doy', <time>)",
    ]),
    ("text", &["\"type\"", "\"{0} */\"", "'a'::text", r#"'"}\{'::text"#, "'it''s'::text", "NULL::text"], &[
        "(<text> || <text>)", "(<text> || <int>)", "concat(<text>, <int>, <bool>)", "concat_ws(<text>, <text>, <big>)",
        "upper(<text>)", "lower(<text>)", "btrim(<text>)", "ltrim(<text>, <text>)", "reverse(<text>)",
        "substr(<text>, <small>)", "substring(<text> FROM <small> FOR <small>)", "left(<text>, <small>)",
        "right(<text>, <small>)", "replace(<text>, <text>, <text>)", "translate(<text>, 'ap', 'x')",
        "split_part(<text>, <text>, <small>)", "lpad(<text>, 5, <text>)", "rpad(<text>, 3)", "repeat(<text>, 2)",
        r"regexp_replace(<text>, '([a-z])', '\1\1', 'g')", "substring(<text> FROM '[a-z]+')", "md5(<text>)",
        "encode(<bytes>, 'hex')", "to_hex(<big>)", "format('%s:%L', <int>, <text>)", "CAST(<int> AS text)",
        "CAST(<bool> AS text)", "CAST(<date> AS text)", "CAST(<array> AS text)", "CAST(<json> AS text)",
        "CAST(ROW(<int>, <text>, <array>) AS text)", "CAST(ARRAY[<text>, <text>] AS text)",
        "to_char(<time>, 'YYYY-MM-DD HH24:MI')", "(<json> ->> 'a' = '1')::text", "jsonb_typeof(<json>)",
        "array_to_string(<array>, '-')", "(string_to_array(<text>, ' '))[<small>]", "coalesce(<text>, <text>)",
    ]),
    ("bytes", &[r"'\x00ff'::bytea", "decode('QUI=', 'base64')"], &[
        "convert_to(<text>, 'UTF8')", "(<bytes> || <bytes>)", "sha256(<bytes>)", "substr(<bytes>, <small>, 2)",
    ]),
    ("date", &["\"1st\"", "DATE '2025-12-31'"], &["(<date> + <small>)", "CAST(<time> AS date)", "least(<date>, <date>)"]),
    ("time", &["\"_\"", "TIMESTAMP '2024-03-31 12:00:00'"], &[
        "(<time> + <interval>)", "(<date> - <interval>)", "date_trunc('<unit>', <time>)",
        "(<instant> AT TIME ZONE 'Europe/Paris')", "coalesce(<time>, <date>)",
        "date_bin(INTERVAL '15 minutes', <time>, TIMESTAMP '1960-01-01')",
    ]),
    ("instant", &["\"async\"", "TIMESTAMPTZ '2026-01-01 00:00:00+01'"], &[
        "(<instant> - <interval>)", "date_trunc('<unit>', <instant>)", "(<time> AT TIME ZONE 'Asia/Tokyo')",
        "to_timestamp(<int>)", "greatest(<instant>, <time>)",
    ]),
    ("interval", &["INTERVAL '1 month'", "INTERVAL '90 minutes'", "INTERVAL '-1 day 2 seconds'"], &[
        "(<time> - <time>)", "(<interval> + <interval>)", "(<interval> * 2)", "(- <interval>)",
    ]),
    ("array", &["\"Vec\"", "ARRAY[1, 2]", "'{3,NULL}'::integer[]"], &[
        "ARRAY[<small>, <small>]", "(<array> || <array>)", "(<array> || <small>)", "array_prepend(<small>, <array>)",
        "array_remove(<array>, <small>)", "(<array>)[<small>:<small>]", "coalesce(<array>, <array>)",
    ]),
    ("json", &["\"r#\"", "'{\"a\": [2]}'::jsonb"], &[
        "(<json> -> 'a')", "(<json> -> 1)", "(<json> #> '{b,c}')", "(<json> || <json>)", "to_jsonb(<text>)",
    ]),
    ("any", &[
        "<bool>", "<bool>", "<int>", "<int>", "<big>", "<numeric>", "<float>", "<text>", "<text>", "<date>", "<time>",
        "<instant>", "<array>", "<json>",
    ], &[]),
];

/// Events with those columns, as JSON Lines.
pub fn events(grammar: &mut Grammar, count: usize) -> String {
    let event = |id| format!("{}, \"id\": {id}}}\n", grammar.expand(EVENT, 0).replace('\n', ""));
    (0..count).map(event).collect()
}

/// Whether two values are the same, however their numbers and times are spelt.
fn is_same(own: &Value, theirs: &Value) -> bool {
    let moment = |text: &str| {
        let local = text.trim_end_matches('Z').trim_end_matches("+00:00");
        if local.contains('.') { local.trim_end_matches('0') } else { local }.to_owned()
    };
    match (own, theirs) {
        (Value::Number(own), Value::Number(theirs)) if own.is_f64() || theirs.is_f64() => {
            let [own, theirs] = [own, theirs].map(|number| number.as_f64().unwrap());
            (own - theirs).abs() <= theirs.abs() * 1e-12
        }
        (Value::String(own), Value::String(theirs)) if theirs.find('T') == Some(10) => {
            moment(own) == moment(theirs)
        }
        _ => own == theirs,
    }
}

/// Where Postgres raises an error, rulec makes a null and goes on, so there is nothing to compare.
const ATTEMPT: &str = "
    CREATE FUNCTION attempt(expression text, wanted integer) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE result text;
    BEGIN
        EXECUTE format('SELECT to_jsonb(%s) FROM events WHERE id = %s', expression, wanted) INTO result;
        RETURN coalesce(result, 'null');
    EXCEPTION WHEN data_exception THEN RETURN 'error';
    END $$;";

#[test]
fn expressions_give_what_postgres_gives() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run(&format!("CREATE TABLE events ({COLUMN_LIST}); {ATTEMPT}"));
    let (mut compared, mut differences) = (0, Vec::new());
    for seed in crate::seeds() {
        let mut grammar = Grammar::new(&[EXPRESSIONS], seed);
        let input = events(&mut grammar, 24);
        let expressions: Vec<_> =
            (0..RULES * COLUMNS).map(|_| grammar.expand("<any>", 4)).collect();
        let mut sql = format!("CREATE SOURCE events ({COLUMN_LIST});\n");
        for (rule, columns) in expressions.chunks(COLUMNS).enumerate() {
            let columns = (0..).zip(columns).map(|(index, column)| format!("{column} AS c{index}"));
            let columns = columns.collect::<Vec<_>>().join(",\n  ");
            sql += &format!("SELECT {columns}\n  INTO r{rule} FROM events;\n");
        }
        let output = crate::events(&crate::run("expressions", &sql, &[("events", &input)]));

        let rows = input.lines().collect::<Vec<_>>().join(",");
        postgres.run(&format!(
            "TRUNCATE events; INSERT INTO events SELECT * FROM jsonb_populate_recordset(NULL::events, $$[{rows}]$$);"
        ));
        let attempts = expressions.iter().map(|expression| {
            format!("SELECT attempt($${expression}$$, id) FROM events ORDER BY id;\n")
        });
        let answers = postgres.run(&attempts.collect::<String>());
        let mut answers = answers.lines();
        for (number, expression) in expressions.iter().enumerate() {
            let (rule, column) =
                (format!("r{}", number / COLUMNS), format!("c{}", number % COLUMNS));
            let results: Vec<_> = output.iter().filter(|row| row["$output"] == rule).collect();
            assert_eq!(results.len(), input.lines().count());
            let pairs = input.lines().zip(results).zip(&mut answers);
            let wrong = pairs.filter(|(_, theirs)| *theirs != "error").filter_map(
                |((event, row), theirs)| {
                    let own = &row[&column];
                    compared += 1;
                    (!is_same(own, &serde_json::from_str(theirs).unwrap())).then(|| {
                        format!("seed {seed}: {expression}\n  is {own}, not {theirs}, for {event}")
                    })
                },
            );
            differences.extend(wrong.last());
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(compared > RULES * COLUMNS * 12, "only {compared} values were compared");
}
