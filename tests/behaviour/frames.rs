//! Standard window functions on streams.

case! { a_rows_frame_counts_rows:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT sum(v) OVER (ORDER BY t ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM s"
    push_json [{"t": 3, "v": 4}, {"t": 1, "v": 1}, {"t": 2, "v": 2}] => [];
    finish() => ["1", "3", "6"];
}

case! { a_range_frame_holds_both_ends_and_peers:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT sum(v) OVER (ORDER BY t RANGE BETWEEN INTERVAL '5 seconds' PRECEDING AND CURRENT ROW) FROM s"
    push_json [{"t": 1, "v": 1}, {"t": 6, "v": 2}, {"t": 6, "v": 4}, {"t": 7, "v": 8}] => [];
    finish() => ["1", "7", "7", "14"];
}

case! { ordered_lag_keeps_nulls_unless_told:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT lag(v) OVER (ORDER BY t) AS a, lag(v) IGNORE NULLS OVER (ORDER BY t) AS b FROM s"
    push_json [{"t": 1, "v": 1}, {"t": 2}, {"t": 3, "v": 3}] => [];
    finish() => ["null, null", "1, 1", "null, 1"];
}

case! { lead_waits_for_the_next_row:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '1 second');
     SELECT v, lead(v) OVER (ORDER BY t) FROM s"
    push_json [{"t": 10, "v": 1}, {"t": 20, "v": 2}] => [];
    push_json {"t": 30, "v": 3} => ["1, 2"];
    finish() => ["2, 3", "3, null"];
}

case! { an_ordered_function_runs_after_where:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '1 minute');
     SELECT row_number() OVER (ORDER BY t), lag(v) OVER (ORDER BY t) FROM s WHERE v > 0"
    push_json [{"t": 1, "v": 5}, {"t": 2, "v": -1}, {"t": 3, "v": 6}] => [];
    finish() => ["1, null", "2, 5"];
}
