//! `CREATE ALERT`. Its rows end with the alert's name, `state`, `at` and `since`.

case! { hysteresis_stops_flapping:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 CLEAR WHEN v < 95"
    push_json {"t": 1, "v": 101} => ["101, hot, raised, @1, @1"];
    push_json [{"t": 2, "v": 99}, {"t": 3, "v": 102}] => [];
    push_json {"t": 4, "v": 94} => ["94, hot, cleared, @4, @1"];
}

case! { a_duration_restarts_when_the_condition_fails:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 FOR INTERVAL '10 seconds'"
    push_json [{"t": 1, "v": 101}, {"t": 9, "v": 90}, {"t": 10, "v": 102}, {"t": 15, "v": 103}] => [];
    push_json {"t": 25, "v": 90} => ["103, hot, raised, @20, @10", "90, hot, cleared, @25, @10"];
}

case! { an_event_at_the_deadline_comes_before_the_timer:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 FOR INTERVAL '10 seconds'"
    push_json [{"t": 1, "v": 101}, {"t": 11, "v": 90}, {"t": 30, "v": 90}] => [];
    finish() => [];
}

case! { a_null_condition_changes_nothing:
    "SET epoch_unit = 's'; CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100"
    push_json [{"t": 1, "v": 101}, {"t": 2}, {"t": 3, "v": 102}] => ["101, hot, raised, @1, @1"];
}

case! { clearing_can_take_time:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t
     RAISE WHEN v > 100 CLEAR WHEN v < 95 FOR INTERVAL '5 seconds'"
    push_json [{"t": 1, "v": 101}, {"t": 2, "v": 90}, {"t": 4, "v": 97}] => ["101, hot, raised, @1, @1"];
    push_json [{"t": 6, "v": 91}, {"t": 20, "v": 92}] => ["91, hot, cleared, @11, @1"];
}

case! { reminders_count_from_the_raise:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT v FROM s TIMESTAMP BY t RAISE WHEN v > 100 REMIND EVERY INTERVAL '10 seconds'"
    push_json [{"t": 3, "v": 101}, {"t": 9, "v": 102}] => ["101, hot, raised, @3, @3"];
    push_json {"t": 15, "v": 103} => ["102, hot, reminder, @13, @3"];
    push_json {"t": 24, "v": 104} => ["103, hot, reminder, @23, @3"];
}

case! { each_key_has_its_own_clock:
    "SET epoch_unit = 's';
     CREATE ALERT hot AS SELECT k FROM s TIMESTAMP BY t PARTITION BY k
     RAISE WHEN v > 100 FOR INTERVAL '10 seconds'"
    push_json [{"t": 1, "k": "slow", "v": 101}, {"t": 7200, "k": "right", "v": 0}] => [];
    push_json {"t": 12, "k": "slow", "v": 101} => ["slow, hot, raised, @11, @1"];
}

case! { silence_needs_no_event_and_clears_with_one:
    "CREATE ALERT gone AS SELECT k FROM s PARTITION BY k RAISE WHEN SILENT FOR INTERVAL '1 minute'"
    tick(1800000000) => [];
    push_json {"k": "a"} => [];
    tick(1800000059) => [];
    tick(1800000070) => ["a, gone, raised, @1800000060, @1800000000"];
    push_json {"k": "a"} => ["a, gone, cleared, @1800000070, @1800000000"];
}

case! { a_listed_device_that_never_reports_goes_silent:
    "CREATE SOURCE s (k VARCHAR); CREATE TABLE devices (k VARCHAR PRIMARY KEY);
     INSERT INTO devices VALUES ('mute'), ('well');
     CREATE ALERT gone AS SELECT k FROM s PARTITION BY k IN devices RAISE WHEN SILENT FOR INTERVAL '1 minute';
     SELECT k, state FROM gone"
    tick(1800000000) => [];
    push_json [{"k": "well"}, {"k": "unlisted"}] => [];
    tick(1800000040) => [];
    push_json {"k": "well"} => [];
    tick(1800000070) => ["mute, raised"];
}

case! { a_limit_can_come_from_a_table:
    "CREATE SOURCE s (k VARCHAR, v INT); CREATE TABLE limits (k VARCHAR PRIMARY KEY, most INT);
     CREATE ALERT high AS SELECT s.k FROM s JOIN limits ON s.k = limits.k PARTITION BY s.k RAISE WHEN v > most;
     SELECT k, state FROM high"
    push_limits_json [{"k": "a", "most": 5}, {"k": "b", "most": 50}] => [];
    push_json [{"k": "a", "v": 10}, {"k": "b", "v": 10}] => ["a, raised"];
    push_limits_json {"k": "a", "most": 20} => [];
    push_json {"k": "a", "v": 10} => ["a, cleared"];
}
