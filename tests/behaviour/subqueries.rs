//! Subqueries on events, and the calls that depend on which earlier rows passed.

case! { a_subquery_sees_the_table_as_each_event_comes:
    "CREATE SOURCE s (k INT, v INT); CREATE TABLE muted (k INT, low INT, high INT);
     SELECT v FROM s WHERE NOT EXISTS (SELECT * FROM muted WHERE k = s.k AND v BETWEEN low AND high)"
    push_json {"k": 1, "v": 7} => ["7"];
    push_muted_json [{"k": 1, "low": 5, "high": 9}, {"k": 1, "low": 7, "high": 7}] => [];
    push_json [{"k": 1, "v": 7}, {"k": 1, "v": 10}, {"v": 8}] => ["10", "8"];
}

case! { a_scalar_subquery_with_several_rows_is_reported:
    "CREATE SOURCE s (k INT); CREATE TABLE t (k INT, most INT);
     SELECT (SELECT most FROM t WHERE k = s.k) FROM s"
    push_t_json [{"k": 1, "most": 5}, {"k": 2, "most": 5}, {"k": 2, "most": 6}] => [];
    push_json [{"k": 1}, {"k": 2}, {"k": 3}] => ["5", "null", "null", "!expression"];
}

case! { a_field_without_a_type_is_found_in_a_typed_column:
    "CREATE STREAM s (); CREATE TABLE t (k INT); INSERT INTO t VALUES (1), (1);
     SELECT id FROM s WHERE id IN (SELECT k FROM t)"
    push_json [{"id": 1}, {"id": "1"}, {"id": 2}] => ["1", "1"];
}

case! { windows_keep_their_order_through_a_subquery:
    "SET epoch_unit = 's'; SET lateness = '1m'; CREATE SOURCE s (k INT, at TIMESTAMPTZ);
     CREATE TABLE t (k INT); INSERT INTO t VALUES (1);
     SELECT k, EXISTS (SELECT * FROM t WHERE t.k = s.k) FROM s TIMESTAMP BY at GROUP BY k, TumblingWindow('10s')"
    push_json [{"k": 1, "at": 1}, {"k": 2, "at": 11}, {"k": 1, "at": 21}] => [];
    finish() => ["1, true", "2, false", "1, true"];
}

case! { an_alert_takes_its_limit_from_a_subquery:
    "SET event_time = 'at'; SET epoch_unit = 's'; CREATE SOURCE s (k INT, v INT, at TIMESTAMPTZ);
     CREATE TABLE t (k INT, most INT); INSERT INTO t VALUES (1, 5), (1, 9);
     CREATE ALERT hot AS SELECT k FROM s PARTITION BY k RAISE WHEN v > (SELECT min(most) FROM t WHERE k = s.k)"
    push_json [{"k": 1, "v": 5, "at": 1}, {"k": 1, "v": 6, "at": 2}] => ["1, hot, raised, @2, @2"];
}

case! { the_last_hit_throttles_its_own_condition:
    "SET dialect = 'ekuiper'; SET event_time = 't'; SET epoch_unit = 'ms';
     SELECT t, last_hit_count() FROM s WHERE event_time() - last_hit_time() >= 50"
    push_json [{"t": 60}, {"t": 100}, {"t": 110}, {"t": 150}] => ["60, 0", "110, 1"];
}

case! { a_global_window_starts_again_after_its_trigger:
    "SELECT k, count(*) FROM s GROUP BY k, GLOBAL WINDOW TRIGGER WHEN sum(v) >= 3"
    push_json [{"k": 1, "v": 2}, {"k": 2, "v": 3}, {"k": 1, "v": 2}, {"k": 1, "v": 2}] => ["2, 1", "1, 2"];
}

case! { a_session_frame_waits_for_its_gap:
    "SET epoch_unit = 's'; CREATE SOURCE s (at TIMESTAMPTZ, WATERMARK FOR at AS at);
     SELECT at, count(*) OVER (ORDER BY at SESSION WITH GAP '5 seconds') FROM s"
    push_json [{"at": 1}, {"at": 5}] => [];
    push_json {"at": 10} => ["@1, 2", "@5, 2"];
    finish() => ["@10, 1"];
}
