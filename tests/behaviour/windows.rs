//! Each kind of window: which events it holds, and when it closes.

case! { tumble_holds_its_start_and_waits_for_the_watermark:
    "SET epoch_unit = 's';
     CREATE SOURCE s (t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t - INTERVAL '2 seconds');
     SELECT window_start, window_end, sum(v) FROM TUMBLE(s, t, INTERVAL '10 seconds')
     GROUP BY window_start, window_end"
    push_json [{"t": 10, "v": 1}, {"t": 20, "v": 2}, {"t": 21, "v": 4}, {"t": 19, "v": 8}] => [];
    push_json {"t": 23, "v": 16} => ["@10, @20, 9"];
    finish() => ["@20, @30, 22"];
}

case! { tumbling_window_holds_its_end:
    "SET epoch_unit = 's';
     SELECT System.Timestamp() AS until, count(*) FROM s TIMESTAMP BY t GROUP BY TumblingWindow(second, 10)"
    push_json [{"t": 10}, {"t": 11}, {"t": 20}, {"t": 21}] => [];
    finish() => ["@10, 1", "@20, 2", "@30, 1"];
}

case! { hop_counts_an_event_in_every_window_that_covers_it:
    "SET epoch_unit = 's'; CREATE SOURCE s (t TIMESTAMPTZ, v INT);
     SELECT window_start, sum(v) FROM HOP(s, t, INTERVAL '5 seconds', INTERVAL '10 seconds')
     GROUP BY window_start"
    push_json [{"t": 11, "v": 1}, {"t": 15, "v": 2}] => [];
    finish() => ["@5, 1", "@10, 3", "@15, 2"];
}

case! { a_day_follows_the_time_zone:
    "SET TIME ZONE 'Asia/Tokyo'; CREATE SOURCE s (t TIMESTAMPTZ);
     SELECT window_start, count(*) FROM TUMBLE(s, t, INTERVAL '1 day') GROUP BY window_start"
    push_json [{"t": "1970-01-01T16:00:00Z"}, {"t": "1970-01-02T14:00:00Z"}] => [];
    finish() => ["@54000, 2"];
}

case! { a_sliding_window_emits_the_events_own_group:
    "SET epoch_unit = 's'; SET event_time = 't'; CREATE SOURCE s (t TIMESTAMPTZ, k VARCHAR, v INT);
     SELECT k, max(v), count(*) FROM s GROUP BY k, SlidingWindow(ss, 10)"
    push_json [{"t": 1, "k": "a", "v": 9}, {"t": 2, "k": "b", "v": 5}] => [];
    push_json [{"t": 13, "k": "a", "v": 1}, {"t": 6, "k": "a", "v": 3}] => [];
    finish() => ["a, 9, 1", "b, 5, 1", "a, 9, 2", "a, 3, 2"];
}

case! { a_huge_value_that_left_leaves_no_trace:
    "SET epoch_unit = 's'; SET event_time = 't'; CREATE SOURCE s (t TIMESTAMPTZ, v DOUBLE PRECISION);
     SELECT sum(v) FROM s GROUP BY SlidingWindow(ss, 10)"
    push_json [{"t": 1, "v": 1e30}, {"t": 8, "v": 0.25}, {"t": 15, "v": 0.5}] => [];
    finish() => ["1e30", "1e30", "0.75"];
}

case! { a_sliding_condition_stays_quiet_while_windows_overlap:
    "SET epoch_unit = 's'; SET event_time = 't';
     SELECT t FROM s GROUP BY SlidingWindow(ss, 10) HAVING min(v) > 5"
    push_json [{"t": 1, "v": 0}, {"t": 8, "v": 6}, {"t": 12, "v": 7}, {"t": 15, "v": 8}] => [];
    push_json {"t": 40, "v": 9} => [];
    finish() => ["12", "40"];
}

case! { a_session_ends_with_a_gap:
    "SET dialect = 'azure'; SET epoch_unit = 's'; SET lateness = '0s';
     SELECT System.Timestamp() AS until, count(*) FROM s TIMESTAMP BY t GROUP BY SessionWindow(second, 5, 600)"
    push_json [{"t": 1}, {"t": 4}, {"t": 8}] => [];
    push_json {"t": 20} => ["@13, 3"];
    finish() => ["@25, 1"];
}

case! { a_count_window_closes_when_full:
    "CREATE SOURCE s (v INT); SELECT sum(v) FROM s GROUP BY CountWindow(2)"
    push_json [{"v": 1}, {"v": 2}, {"v": 4}] => ["3"];
    push_json {"v": 8} => ["12"];
}

case! { a_state_window_runs_from_one_condition_to_another:
    "SET dialect = 'ekuiper'; SELECT count(*) FROM s GROUP BY StateWindow(door = 1, door = 0)"
    push_json [{"door": 0}, {"door": 1}, {"door": 1}] => [];
    push_json {"door": 0} => ["3"];
}

case! { aggregates_skip_nulls:
    "CREATE SOURCE s (v DOUBLE PRECISION);
     SELECT count(*) AS n, count(v) AS known, count(DISTINCT v) AS kinds, avg(v), var_samp(v), median(v),
            sum(v) FILTER (WHERE v > 1) AS large
     FROM s GROUP BY CountWindow(4)"
    push_json [{"v": 1}, {}, {"v": 1}, {"v": 4}] => ["4, 3, 2, 2.0, 3.0, 1.0, 4.0"];
    push_json [{}, {}, {}, {}] => ["4, 0, 0, null, null, null, null"];
}

case! { equal_values_have_no_variance:
    "CREATE SOURCE s (v DOUBLE PRECISION); SELECT stddev_pop(v) FROM s GROUP BY CountWindow(3)"
    push_json [{"v": 1000000000.01}, {"v": 1000000000.01}, {"v": 1000000000.01}] => ["0.0"];
}

case! { a_quiet_stream_closes_its_window_after_five_seconds:
    "CREATE SOURCE s (t TIMESTAMPTZ);
     SELECT count(*) FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY window_start"
    tick(1800000001) => [];
    push_json {"t": 1800000001} => [];
    tick(1800000014) => [];
    tick(1800000016) => ["1"];
}

case! { a_device_dated_in_the_future_does_not_close_other_windows:
    "CREATE SOURCE s (t TIMESTAMPTZ, WATERMARK FOR t AS t);
     SELECT window_start, count(*) FROM TUMBLE(s, t, INTERVAL '10 seconds') GROUP BY window_start"
    tick(1800000002) => [];
    push_json [{"t": 1800000001}, {"t": "2099-01-01T00:00:00Z"}, {"t": 1800000002}] => [];
    finish() => ["@1800000000, 2", "@4070908800, 1"];
}
