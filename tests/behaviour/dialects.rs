//! Forms to which the systems give different meanings.

case! { ekuiper_compares_null_as_false:
    "SET dialect = 'ekuiper'; SELECT id FROM s WHERE NOT (v > 5)"
    push_json [{"id": 1}, {"id": 2, "v": 9}] => ["1"];
}

case! { ekuiper_has_double_quoted_strings_and_exact_names:
    r#"SET dialect = 'ekuiper'; SELECT id FROM s WHERE mode = "fault""#
    push_json [{"id": 1, "mode": "fault"}, {"id": 2, "MODE": "fault"}] => ["1"];
}

case! { ekuiper_truncates_an_average_of_integers:
    "SET dialect = 'ekuiper'; CREATE SOURCE s (v BIGINT); SELECT avg(v) FROM s GROUP BY CountWindow(2)"
    push_json [{"v": 1}, {"v": 2}] => ["1"];
}

case! { ekuiper_windows_hold_their_start:
    "SET dialect = 'ekuiper'; SET event_time = 't';
     SELECT window_start(), count(*) FROM s GROUP BY TumblingWindow(ss, 10)"
    push_json [{"t": 10000}, {"t": 19999}] => [];
    finish() => ["10000, 2"];
}

case! { streamsql_divides_exactly:
    "SET dialect = 'streamsql'; SELECT a / b AS q FROM stream"
    push_json {"a": 7, "b": 2} => ["3.5"];
}

case! { streamsql_filters_before_lag:
    "SET dialect = 'streamsql'; SELECT lag(v) AS before FROM stream WHERE v > 0"
    push_json [{"v": 1}, {"v": -1}, {"v": 2}] => ["null", "1"];
}

case! { azure_slides_when_a_row_enters_or_leaves:
    "SET dialect = 'azure'; SET epoch_unit = 's'; SET lateness = '1m';
     SELECT System.Timestamp() AS at, count(*) FROM s TIMESTAMP BY t GROUP BY SlidingWindow(second, 10)"
    push_json [{"t": 1}, {"t": 5}] => [];
    finish() => ["@1, 1", "@5, 2", "@11, 1"];
}

case! { risingwave_revises_a_streams_join_with_a_table:
    "SET dialect = 'risingwave'; CREATE SOURCE s (k INT, v INT); CREATE TABLE limits (k INT PRIMARY KEY, most INT);
     SELECT v FROM s JOIN limits ON s.k = limits.k WHERE v > most"
    push_json {"k": 1, "v": 7} => [];
    push_limits_json {"k": 1, "most": 5} => ["7, Insert"];
    push_limits_json {"k": 1, "most": 9} => ["7, Delete"];
}

case! { risingwave_rejects_a_late_row_at_the_entrance:
    "SET dialect = 'risingwave'; SET epoch_unit = 's';
     CREATE SOURCE s (t TIMESTAMPTZ, WATERMARK FOR t AS t - INTERVAL '1 second'); SELECT t FROM s"
    push_json [{"t": 10}, {"t": 5}] => ["@10", "!late"];
}

case! { streamsql_takes_null_for_empty_text_and_joins_with_plus:
    "SET dialect = 'streamsql'; SELECT length(upper(a)) AS n, b + '!' AS t, greatest(a, 1) AS g FROM stream"
    push_json {"b": "on"} => ["0, on!, null"];
}

case! { ekuiper_converts_a_declared_value_as_it_would_a_field:
    r#"SET dialect = 'ekuiper'; CREATE STREAM s (at BIGINT, flags FLOAT);
       SELECT hour(at), bitnot(flags), CASE WHEN flags > 1 THEN flags ELSE "none" END, cast(true, "float") FROM s"#
    push_json {"at": 1700000000000, "flags": 1} => ["22, -2, none, 1.0"];
}

case! { an_ekuiper_lookup_table_has_the_latest_row_of_each_key:
    r#"SET dialect = 'ekuiper'; CREATE TABLE t (id BIGINT, v BIGINT) WITH (KIND = "lookup", KEY = "id");
       SELECT v FROM s INNER JOIN t ON s.k = t.id"#
    push_t_json [{"id": 1, "v": 1}, {"id": 2, "v": 2}, {"id": 1, "v": 3}] => [];
    push_json {"k": 1} => ["3"];
}

case! { an_ekuiper_scan_table_shows_its_newest_rows:
    r#"SET dialect = 'ekuiper'; CREATE TABLE t (v BIGINT) WITH (RETAIN_SIZE = "2"); SELECT v FROM s CROSS JOIN t"#
    push_t_json [{"v": 1}, {"v": 2}, {"v": 3}] => [];
    push_json {} => ["2", "3"];
    rows(read_t) => ["2", "3"];
}
