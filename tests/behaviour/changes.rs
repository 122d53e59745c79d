//! Functions that remember earlier events.

case! { lag_is_per_partition_and_skips_nulls:
    "SELECT k, lag(v) OVER (PARTITION BY k) AS before FROM s"
    push_json [{"k": "a", "v": 1}, {"k": "b", "v": 2}, {"k": "a"}, {"k": "a", "v": 3}]
        => ["a, null", "b, null", "a, 1", "a, 1"];
}

case! { lag_takes_an_offset_and_a_default:
    "CREATE SOURCE s (v INT); SELECT lag(v, 2, 0) FROM s"
    push_json [{"v": 5}, {"v": 6}, {"v": 7}, {"v": 8}] => ["0", "0", "5", "6"];
}

case! { lag_sees_the_events_that_where_drops:
    "SELECT v FROM s WHERE v > 10 AND lag(v) <= 10"
    push_json [{"v": 11}, {"v": 9}, {"v": 12}, {"v": 13}, {"v": 10}, {"v": 14}] => ["12", "14"];
}

case! { when_chooses_what_is_remembered:
    "SELECT lag(v) OVER (WHEN ok = true) FROM s"
    push_json [{"v": 1, "ok": true}, {"v": 2, "ok": false}, {"v": 3, "ok": true}] => ["null", "1", "1"];
}

case! { latest_fills_gaps:
    "SELECT latest(v) FROM s"
    push_json [{}, {"v": "on"}, {}, {"v": "off"}] => ["null", "on", "on", "off"];
}

case! { a_change_can_ignore_nulls:
    "SELECT had_changed(true, v) AS a, had_changed(false, v) AS b, changed_col(true, v) AS c FROM s"
    push_json [{"v": 1}, {"v": 1}, {}] => ["true, true, 1", "false, false, null", "false, true, null"];
    push_json [{"v": 1}, {"v": 2}] => ["false, true, null", "true, true, 2"];
}

case! { accumulators:
    "CREATE SOURCE s (v DOUBLE PRECISION);
     SELECT acc_sum(v), acc_count(v), acc_min(v), acc_max(v), acc_avg(v) FROM s"
    push_json [{"v": 4}, {}, {"v": 1}]
        => ["4.0, 1, 4.0, 4.0, 4.0", "4.0, 1, 4.0, 4.0, 4.0", "5.0, 2, 1.0, 4.0, 2.5"];
}

case! { limit_duration_forgets:
    "SET epoch_unit = 's';
     SELECT LAG(v) OVER (LIMIT DURATION(second, 10)) FROM s TIMESTAMP BY t"
    push_json [{"t": 1, "v": 1}, {"t": 5, "v": 2}, {"t": 30, "v": 3}] => ["null", "1", "null"];
}

case! { cooldown_cannot_fire_twice_across_a_boundary:
    "SET epoch_unit = 's';
     SELECT t, ISFIRST(second, 10) AS first, cooldown(INTERVAL '10 seconds') AS cool FROM s TIMESTAMP BY t"
    push_json [{"t": 9}, {"t": 10}, {"t": 11}, {"t": 19}]
        => ["9, 1, true", "10, 0, false", "11, 1, false", "19, 0, true"];
}

case! { a_declared_lateness_restores_event_time_order:
    "SET epoch_unit = 's'; SET lateness = '5s'; SELECT t, lag(t) AS before FROM s TIMESTAMP BY t"
    push_json [{"t": 12}, {"t": 10}] => [];
    push_json {"t": 20} => ["10, null", "12, 10"];
    finish() => ["20, 12"];
}
