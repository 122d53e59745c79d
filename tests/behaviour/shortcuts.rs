//! Rules for which the generator takes a quicker way, with the values at its edges.

case! { many_thresholds_share_one_test:
    "CREATE SOURCE s (v DOUBLE PRECISION);
     SELECT v INTO over_90 FROM s WHERE v > 90;
     SELECT v INTO from_80 FROM s WHERE v >= 80;
     SELECT v INTO over_80 FROM s WHERE v > 80;
     SELECT v INTO under_5 FROM s WHERE v < 5;
     SELECT v INTO up_to_10 FROM s WHERE v <= 10;
     SELECT v INTO under_0 FROM s WHERE v < -0.5;
     SELECT v INTO halfway FROM s WHERE v = 50"
    push_json [{"v": 79.9}, {"v": 10.1}, {"v": null}, {}] => [];
    push_json {"v": 80} => ["From80 80.0"];
    push_json {"v": 91} => ["Over90 91.0", "From80 91.0", "Over80 91.0"];
    push_json {"v": 10} => ["UpTo10 10.0"];
    push_json {"v": -1} => ["Under5 -1.0", "UpTo10 -1.0", "Under0 -1.0"];
    push_json {"v": 50} => ["Halfway 50.0"];
    push_json {"v": "NaN"} => ["Over90 NaN", "From80 NaN", "Over80 NaN"];
    push_json {"v": "hot"} => ["!bad_field"];
}

case! { a_compared_number_without_a_type_keeps_its_spelling:
    "SELECT v, concat(v) AS text FROM s WHERE v > 2"
    push_json [{"v": 2}, {"v": 2.0}, {"v": null}, {"v": 3}, {"v": 2.50}] => ["3, 3", "2.50, 2.50"];
}

case! { a_long_integer_without_a_type_is_compared_exactly:
    "SELECT v FROM s WHERE v > 9007199254740992"
    push_json [{"v": 9007199254740992}, {"v": 9007199254740993}] => ["9007199254740993"];
}

case! { rows_wait_beside_their_own_window:
    "SET epoch_unit = 's'; CREATE SOURCE s (k VARCHAR, t TIMESTAMPTZ, v INT, WATERMARK FOR t AS t);
     CREATE VIEW w AS SELECT k, window_start, window_end, max(v) AS top FROM TUMBLE(s, t, INTERVAL '10 seconds')
                      GROUP BY k, window_start, window_end HAVING count(*) > 1;
     SELECT s.k, v INTO lower FROM w JOIN s ON w.k = s.k AND t >= window_start AND t < window_end AND v < top;
     SELECT top INTO each FROM s JOIN w ON w.k = s.k AND t >= window_start AND t < window_end"
    push_json [{"k": "a", "t": 1, "v": 1}, {"k": "b", "t": 2, "v": 2}, {"k": "a", "t": 9, "v": 3}] => [];
    push_json [{"t": 9, "v": 4}, {"t": 9, "v": 5}] => [];
    push_json {"k": "b", "t": 10, "v": 6} => ["Lower a, 1", "Each 3", "Each 3"];
    push_json {"k": "a", "t": 5, "v": 0} => ["!late"];
    push_json [{"k": "c", "t": 11, "v": 8}, {"k": "c", "t": 11, "v": 7}] => [];
    finish() => ["Lower c, 7", "Each 8", "Each 8"];
}
