//! Operators, functions, casts and null logic.

case! { integer_arithmetic:
    "CREATE SOURCE s (a INT, b INT); SELECT a + b * 2 AS s, a / b AS q, a % b AS r, -a AS n, abs(a) FROM s"
    push_json [{"a": 7, "b": 2}, {"a": -7, "b": 2}] => ["11, 3, 1, -7, 7", "-3, -3, -1, 7, 7"];
}

case! { division_by_zero_is_plain_null:
    "CREATE SOURCE s (a INT, x DOUBLE PRECISION); SELECT 1 / a AS q, 1 % a AS r, 1 / x AS f FROM s"
    push_json {"a": 0, "x": 0} => ["null, null, null"];
}

case! { logic_has_three_values:
    "CREATE SOURCE s (p BOOLEAN, q BOOLEAN);
     SELECT p AND q AS a, p OR q AS o, NOT q AS n, q IS NOT TRUE AS t, p IS DISTINCT FROM q AS d FROM s"
    push_json {"p": true} => ["null, true, null, true, true"];
    push_json {"p": false} => ["false, null, null, true, true"];
    push_json {} => ["null, null, null, true, false"];
    push_json {"p": true, "q": true} => ["true, true, false, false, false"];
}

case! { a_null_condition_drops_the_row:
    "SELECT id FROM s WHERE NOT (v > 5)"
    push_json [{"id": 1, "v": 3}, {"id": 2, "v": null}, {"id": 3}, {"id": 4, "v": 9}] => ["1"];
}

case! { a_null_in_a_list_makes_a_miss_unknown:
    "CREATE SOURCE s (a INT);
     SELECT a IN (1, NULL) AS i, a NOT IN (1, NULL) AS n, a BETWEEN 2 AND 3 AS b FROM s"
    push_json [{"a": 1}, {"a": 3}, {}] => ["true, false, false", "null, null, true", "null, null, null"];
}

case! { case_takes_the_first_match:
    "CREATE SOURCE s (a INT);
     SELECT CASE WHEN a > 9 THEN 'high' WHEN a > 4 THEN 'raised' ELSE 'low' END AS level,
            CASE a WHEN 5 THEN 0.5 END AS half, coalesce(nullif(a, 5), -1) AS other FROM s"
    push_json [{"a": 10}, {"a": 5}, {}] => ["high, null, 10", "raised, 0.5, -1", "low, null, -1"];
}

case! { a_branch_not_taken_cannot_fail:
    "CREATE SOURCE s (t VARCHAR); SELECT CASE WHEN t <> 'n/a' THEN t::int ELSE 0 END AS n FROM s"
    push_json [{"t": "n/a"}, {"t": "12"}] => ["0", "12"];
}

case! { text_functions_count_characters:
    "CREATE SOURCE s (t VARCHAR);
     SELECT length(t), upper(t), substring(t FROM 2 FOR 3), t || '!' AS loud,
            split_part(t, '-', 2), t LIKE 'k_hl%' AS fits FROM s"
    push_json {"t": "kühl-7"} => ["6, KÜHL-7, ühl, kühl-7!, 7, true"];
    push_json {} => ["null, null, null, null, null, null"];
}

case! { casts:
    "CREATE SOURCE s (t VARCHAR, x DOUBLE PRECISION);
     SELECT t::int AS a, CAST(x AS BIGINT) AS b, x::varchar AS c, (x > 0)::int AS d FROM s"
    push_json [{"t": " 42 ", "x": 2.75}, {"t": "-1", "x": -0.25}] => ["42, 3, 2.75, 1", "-1, 0, -0.25, 0"];
}

case! { numeric_is_exact:
    "CREATE SOURCE s (n NUMERIC); SELECT n + 0.2 = 0.3 AS exact, round(n * 10.05, 2) FROM s"
    push_json {"n": 0.1} => ["true, 1.01"];
}

case! { instants_keep_their_offset:
    "CREATE SOURCE s (t TIMESTAMPTZ);
     SELECT t + INTERVAL '90 seconds' AS later, date_trunc('hour', t) AS hour FROM s"
    push_json {"t": "1970-01-01T03:10:00+02:00"} => ["@4290, @3600"];
}

case! { numeric_text_is_a_number_beside_one:
    "SELECT v + 1 AS next FROM s WHERE v > 9"
    push_json [{"v": "10"}, {"v": "8"}, {"v": 9.5}] => ["11", "10.5"];
}

case! { a_value_that_is_passed_on_stays_exact:
    "SELECT id, price FROM s"
    push_json {"id": 18446744073709551615, "price": 1.50} => ["18446744073709551615, 1.50"];
}

case! { nested_fields:
    "SELECT gps.fix.lat, gps.sats FROM s"
    push_json [{"gps": {"sats": 7, "fix": {"lat": 52.5}}}, {"gps": {}}] => ["52.5, 7", "null, null"];
}

case! { a_declared_array_starts_at_one:
    "CREATE SOURCE s (phases INT[]); SELECT phases[1] AS a, phases[3] AS c FROM s"
    push_json {"phases": [230, 231]} => ["230, null"];
}

case! { names_match_in_any_case_and_an_exact_match_wins:
    "SELECT temp FROM s"
    push_json [{"TEMP": 1}, {"Temp": 2, "temp": 3}, {"temp": 4, "Temp": 5}] => ["1", "3", "4"];
}
