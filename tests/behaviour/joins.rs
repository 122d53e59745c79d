//! Joins of streams and tables.

case! { a_lookup_keeps_past_results:
    "CREATE SOURCE s (k INT, v INT); CREATE TABLE limits (k INT PRIMARY KEY, most INT);
     INSERT INTO limits VALUES (1, 5);
     SELECT v, most FROM s LEFT JOIN limits ON s.k = limits.k"
    push_json [{"k": 1, "v": 7}, {"k": 2, "v": 8}, {"v": 9}] => ["7, 5", "8, null", "9, null"];
    push_limits_json {"k": 1, "most": 6} => [];
    push_json {"k": 1, "v": 7} => ["7, 6"];
}

case! { a_full_join_of_tables_never_matches_nulls:
    "CREATE TABLE a (k INT, x INT); CREATE TABLE b (k INT, y INT);
     SELECT x, y FROM a FULL JOIN b ON a.k = b.k ORDER BY x, y"
    push_a_json [{"k": 1, "x": 1}, {"x": 2}] => [];
    push_b_json [{"k": 1, "y": 3}, {"k": 1, "y": 4}, {"y": 5}] => [];
    finish() => ["1, 3", "1, 4", "2, null", "null, 5"];
}

case! { an_interval_join_holds_both_bounds:
    "SET epoch_unit = 's';
     CREATE SOURCE a (t TIMESTAMPTZ, k INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     CREATE SOURCE b (t TIMESTAMPTZ, k INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT b.t FROM a JOIN b ON a.k = b.k AND b.t BETWEEN a.t AND a.t + INTERVAL '5 seconds'"
    push_a_json {"t": 10, "k": 1} => [];
    push_b_json [{"t": 9, "k": 1}, {"t": 10, "k": 1}, {"t": 12, "k": 2}, {"t": 15, "k": 1}, {"t": 16, "k": 1}]
        => [];
    finish() => ["@10", "@15"];
}

case! { a_left_interval_join_finds_what_never_came:
    "SET epoch_unit = 's';
     SELECT c.id FROM commands c TIMESTAMP BY t
     LEFT JOIN replies r TIMESTAMP BY t ON c.id = r.id AND DATEDIFF(second, c, r) BETWEEN 0 AND 5
     WHERE r.id IS NULL"
    push_commands_json [{"t": 1, "id": 1}, {"t": 2, "id": 2}] => [];
    push_replies_json [{"t": 4, "id": 1}, {"t": 9, "id": 2}] => [];
    finish() => ["2"];
}

case! { asof_takes_the_latest_row_at_or_before:
    "SET epoch_unit = 's';
     CREATE SOURCE a (t TIMESTAMPTZ, k INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     CREATE SOURCE b (t TIMESTAMPTZ, k INT, mode VARCHAR, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT a.t, mode FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.t >= b.t"
    push_a_json [{"t": 1, "k": 1}, {"t": 7, "k": 1}, {"t": 8, "k": 1}] => [];
    push_b_json [{"t": 8, "k": 1, "mode": "off"}, {"t": 2, "k": 1, "mode": "on"}] => [];
    finish() => ["@1, null", "@7, on", "@8, off"];
}

case! { asof_on_tables_is_revised_by_a_delete:
    "CREATE TABLE a (k INT, t INT); CREATE TABLE b (k INT, t INT);
     CREATE MATERIALIZED VIEW next AS SELECT a.t, b.t AS later FROM a ASOF JOIN b ON a.k = b.k AND a.t < b.t;
     INSERT INTO b VALUES (1, 5), (1, 6), (1, 9);
     INSERT INTO a VALUES (1, 5), (1, 9);
     DELETE FROM b WHERE t = 6;
     SELECT * FROM next"
    push_b_json {"k": 2, "t": 7} => [];
    finish() => ["5, 9"];
}

case! { a_reading_meets_its_own_windows_statistics_once:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v DOUBLE PRECISION, WATERMARK FOR t AS t);
     WITH w AS (SELECT window_start, window_end, avg(v) AS mean FROM TUMBLE(s, t, INTERVAL '10 seconds')
                GROUP BY window_start, window_end)
     SELECT v - mean AS offset FROM s JOIN w ON t >= window_start AND t < window_end"
    push_json [{"t": 1, "v": 1}, {"t": 2, "v": 5}] => [];
    push_json {"t": 11, "v": 9} => ["-2.0", "2.0"];
    finish() => ["0.0"];
}
