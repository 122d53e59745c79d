//! What cannot be processed is reported, and everything else goes on.

case! { a_malformed_event_costs_only_itself:
    "SELECT v FROM s"
    push_json {"v": nonsense} => ["!malformed"];
    push_json [{"v": 1}, 7, {"v": 2}] => ["1", "2", "!malformed"];
}

case! { a_field_that_does_not_fit_is_null:
    "CREATE SOURCE s (id INT, v SMALLINT, unread INT); SELECT id, v FROM s"
    push_json {"id": 1, "v": "hot"} => ["1, null", "!bad_field"];
    push_json {"id": 2, "v": 40000} => ["2, null", "!bad_field"];
    push_json {"id": 3, "v": "21", "unread": "hot"} => ["3, 21"];
}

case! { a_failed_expression_is_null:
    "CREATE SOURCE s (v INT, t VARCHAR); SELECT v, v + 1 AS next, t::int AS n FROM s"
    push_json {"v": 2147483647, "t": "1"} => ["2147483647, null, 1", "!expression"];
    push_json {"v": 1, "t": "one"} => ["1, 2, null", "!expression"];
}

case! { a_row_with_a_bad_time_still_reaches_rules_without_a_window:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t);
     SELECT v INTO seen FROM s WHERE v > 0;
     SELECT count(*) INTO counted FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY window_start"
    push_json [{"t": 1, "v": 0}, {"t": 15, "v": 0}] => ["Counted 1"];
    push_json {"t": 2, "v": 7} => ["Seen 7", "!late"];
    push_json {"v": 8} => ["Seen 8", "!no_time"];
    finish() => ["Counted 1"];
}

case! { a_table_refuses_a_null_key:
    "CREATE TABLE t (k INT PRIMARY KEY, v INT); SELECT v FROM t"
    push_json [{"v": 1}, {"k": 1, "v": 2}] => ["!constraint"];
    finish() => ["2"];
}
