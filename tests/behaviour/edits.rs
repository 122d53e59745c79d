//! What survives when rules are saved, edited and restored.

edit! { a_new_threshold_keeps_a_raised_alert:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT k FROM s TIMESTAMP BY t PARTITION BY k RAISE WHEN v > 100" {
        push_json [{"t": 1, "k": "a", "v": 101}, {"t": 1, "k": "b", "v": 95}] => ["a, hot, raised, @1, @1"];
    }
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT k FROM s TIMESTAMP BY t PARTITION BY k RAISE WHEN v > 90" loses [] {
        push_json [{"t": 2, "k": "a", "v": 95}, {"t": 2, "k": "b", "v": 95}] => ["b, hot, raised, @2, @2"];
        push_json {"t": 3, "k": "a", "v": 80} => ["a, hot, cleared, @3, @1"];
    }
}

edit! { a_new_select_list_keeps_the_columns_that_stay:
    "SET epoch_unit = 's';
     CREATE ALERT gone AS SELECT k, site, v FROM s TIMESTAMP BY t PARTITION BY k
     RAISE WHEN SILENT FOR INTERVAL '10 seconds'" {
        tick(1) => [];
        push_json {"t": 1, "k": "a", "site": "north", "v": 7, "unit": "C"} => [];
    }
    "SET epoch_unit = 's';
     CREATE ALERT gone AS SELECT v, unit, k FROM s TIMESTAMP BY t PARTITION BY k
     RAISE WHEN SILENT FOR INTERVAL '10 seconds'" loses [] {
        tick(1) => [];
        tick(12) => ["7, null, a, gone, raised, @11, @1"];
        push_json {"t": 12, "k": "a", "v": 8, "unit": "C"} => ["8, C, a, gone, cleared, @12, @1"];
    }
}

edit! { a_new_duration_counts_from_when_the_condition_began:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 FOR INTERVAL '10 seconds'" {
        push_json [{"t": 1, "v": 101}, {"t": 5, "v": 102}] => [];
    }
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 FOR INTERVAL '20 seconds'" loses [] {
        push_json {"t": 15, "v": 103} => [];
        push_json {"t": 25, "v": 104} => ["103, hot, raised, @21, @1"];
    }
}

edit! { a_shorter_reminder_applies_to_a_raised_alert:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 REMIND EVERY INTERVAL '1 hour'" {
        push_json {"t": 1, "v": 101} => ["101, hot, raised, @1, @1"];
    }
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 REMIND EVERY INTERVAL '10 seconds'" loses [] {
        push_json {"t": 12, "v": 102} => ["101, hot, reminder, @11, @1"];
    }
}

edit! { an_outage_is_no_silence_and_a_removed_alert_is_named:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT k FROM s TIMESTAMP BY t RAISE WHEN v > 100;
     CREATE ALERT gone AS SELECT k FROM s TIMESTAMP BY t PARTITION BY k RAISE WHEN SILENT FOR INTERVAL '10 seconds'" {
        tick(1) => [];
        push_json {"t": 1, "k": "a"} => [];
        tick(5) => [];
    }
    "SET epoch_unit = 's';
     CREATE ALERT gone AS SELECT k FROM s TIMESTAMP BY t PARTITION BY k RAISE WHEN SILENT FOR INTERVAL '10 seconds'"
    loses ["the alert `hot`"] {
        tick(1000) => [];
        tick(1005) => [];
        tick(1006) => ["a, gone, raised, @11, @1"];
    }
}

edit! { only_a_changed_window_starts_afresh:
    "SET epoch_unit = 's'; SET lateness = '0s';
     CREATE SOURCE s (t TIMESTAMPTZ, v INT, w INT);
     SELECT sum(v) AS total INTO kept FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY window_start;
     SELECT sum(v) AS total INTO resized FROM TUMBLE(s, t, INTERVAL '20 seconds') GROUP BY window_start;
     SELECT lag(v) AS previous INTO lagged FROM s" {
        push_json {"t": 1, "v": 1} => ["Lagged null"];
    }
    "SET epoch_unit = 's'; SET lateness = '0s';
     CREATE SOURCE s (w INT, t TIMESTAMPTZ, v INT);
     SELECT lag(w) AS previous INTO added FROM s;
     SELECT sum(v) AS total INTO kept FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY window_start;
     SELECT sum(v) AS total INTO resized FROM TUMBLE(s, t, INTERVAL '30 seconds') GROUP BY window_start;
     SELECT v, lag(v) AS previous INTO lagged FROM s" loses ["the windows of `resized`"] {
        push_json {"t": 2, "v": 10} => ["Added null", "Lagged 10, 1"];
        finish() => ["Kept 11", "Resized 10"];
    }
}

edit! { rows_go_with_the_window_that_they_wait_beside:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t);
     WITH w AS (SELECT window_start, window_end, max(v) AS top FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY 1, 2)
     SELECT v, top INTO scores FROM s JOIN w ON t >= window_start AND t < window_end" {
        push_json {"t": 1, "v": 1} => [];
    }
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t);
     WITH w AS (SELECT window_start, window_end, min(v) AS top FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY 1, 2)
     SELECT v, top INTO scores FROM s JOIN w ON t >= window_start AND t < window_end"
    loses ["the join of `scores`", "the windows of `scores`"] {
        push_json {"t": 2, "v": 5} => [];
        finish() => ["5, 5"];
    }
}

edit! { only_edited_inserts_run_again:
    "CREATE TABLE limits (k VARCHAR PRIMARY KEY, v INT);
     INSERT INTO limits VALUES ('changed', 1), ('deleted', 2), ('edited', 3);
     UPDATE limits SET v = v + 10" {
        push_json [{"k": "changed", "v": 50}, {"k": "deleted", "$op": "delete"}] => [];
    }
    "CREATE TABLE limits (k VARCHAR PRIMARY KEY, v INT);
     INSERT INTO limits VALUES ('new', 5), ('changed', 1), ('deleted', 2), ('edited', 4);
     UPDATE limits SET v = v + 10" loses [] {
        start() => [];
        rows(read_limits) => ["changed, 50", "edited, 4", "new, 5"];
    }
}

edit! { new_and_edited_views_are_filled_from_what_is_kept:
    "CREATE TABLE t (id INT PRIMARY KEY, k VARCHAR, v INT);
     CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total FROM t GROUP BY k;
     CREATE MATERIALIZED VIEW large AS SELECT id FROM t WHERE v > 3" {
        push_json [{"id": 1, "k": "a", "v": 1}, {"id": 2, "k": "a", "v": 2}, {"id": 3, "k": "b", "v": 4}] => [];
    }
    "CREATE TABLE t (id INT PRIMARY KEY, k VARCHAR, v INT);
     CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) AS n FROM t GROUP BY k;
     CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total FROM t GROUP BY k;
     CREATE MATERIALIZED VIEW large AS SELECT id FROM t WHERE v > 1;
     CREATE MATERIALIZED VIEW most AS SELECT max(total) AS total FROM totals"
    loses ["the groups of `totals`", "the rows of `large`", "the rows of `totals`"] {
        start() => [];
        rows(read_counts) => ["a, 2", "b, 1"];
        rows(read_totals) => ["a, 3", "b, 4"];
        rows(read_large) => ["2", "3"];
        rows(read_most) => ["4"];
        push_json {"id": 3, "$op": "delete"} => [];
        rows(read_counts) => ["a, 2"];
        rows(read_most) => ["3"];
    }
}

edit! { a_new_having_keeps_the_groups_of_a_stream:
    "CREATE SOURCE s (k VARCHAR);
     CREATE MATERIALIZED VIEW busy AS SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) > 2;
     CREATE MATERIALIZED VIEW total AS SELECT count(*) AS devices, max(n) AS n FROM busy" {
        push_json [{"k": "a"}, {"k": "a"}, {"k": "a"}, {"k": "b"}, {"k": "b"}, {"k": "c"}] => [];
        rows(read_total) => ["1, 3"];
    }
    "CREATE SOURCE s (k VARCHAR);
     CREATE MATERIALIZED VIEW busy AS SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) > 1;
     CREATE MATERIALIZED VIEW total AS SELECT count(*) AS devices, max(n) AS n FROM busy"
    loses ["the groups of `total`", "the rows of `busy`", "the rows of `total`"] {
        start() => [];
        rows(read_busy) => ["a, 3", "b, 2"];
        rows(read_total) => ["2, 3"];
        push_json [{"k": "a"}, {"k": "c"}] => [];
        rows(read_busy) => ["a, 4", "b, 2", "c, 2"];
        rows(read_total) => ["3, 4"];
    }
}

edit! { a_new_having_of_a_rule_sends_no_old_rows:
    "CREATE SOURCE s (k VARCHAR); SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) > 1" {
        push_json [{"k": "a"}, {"k": "a"}] => ["a, 2, Insert"];
    }
    "CREATE SOURCE s (k VARCHAR); SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) >= 2" loses [] {
        start() => [];
        push_json {"k": "a"} => ["a, 3, Update"];
    }
}

edit! { a_save_before_the_first_call_leaves_the_statements_to_run:
    "CREATE TABLE t (v INT); INSERT INTO t VALUES (1), (1)" {}
    "CREATE TABLE t (v INT); INSERT INTO t VALUES (1), (1)" loses [] {
        start() => [];
        rows(read_t) => ["1", "1"];
    }
}
