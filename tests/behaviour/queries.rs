//! Ways to combine queries, and results that are revised.

case! { views_ctes_and_subqueries_nest:
    "CREATE SOURCE s (f INT);
     CREATE VIEW metric AS SELECT (f - 32) * 5 / 9 AS c FROM s;
     WITH warm AS (SELECT c FROM metric WHERE c > 20)
     SELECT excess FROM (SELECT c - 20 AS excess FROM warm) AS w WHERE excess < 50"
    push_json [{"f": 50}, {"f": 86}, {"f": 212}] => ["10"];
}

case! { union_all_widens_types:
    "CREATE SOURCE a (v INT); CREATE SOURCE b (v DOUBLE PRECISION);
     SELECT 'a' AS origin, v FROM a UNION ALL SELECT 'b', v FROM b"
    push_b_json {"v": 0.5} => ["b, 0.5"];
    push_a_json [{"v": 2}, {"v": 2}] => ["a, 2.0", "a, 2.0"];
}

case! { several_rules_see_each_event:
    "SELECT v INTO high FROM s WHERE v > 5; SELECT v INTO odd FROM s WHERE v % 2 = 1"
    push_json [{"v": 7}, {"v": 2}, {"v": 3}] => ["High 7", "Odd 7", "Odd 3"];
}

case! { where_can_use_an_alias:
    "CREATE SOURCE s (volts INT, amps INT); SELECT watts = volts * amps FROM s WHERE watts > 100"
    push_json [{"volts": 12, "amps": 5}, {"volts": 24, "amps": 5}] => ["120"];
}

case! { a_group_without_a_window_is_revised:
    "CREATE SOURCE s (k VARCHAR, v INT); SELECT k, sum(v) FROM s GROUP BY k HAVING sum(v) > 0"
    push_json {"k": "a", "v": 2} => ["a, 2, Insert"];
    push_json {"k": "a", "v": 3} => ["a, 5, Update"];
    push_json {"k": "a", "v": -9} => ["a, 5, Delete"];
}

case! { distinct_emits_a_value_once:
    "CREATE SOURCE s (k VARCHAR); SELECT DISTINCT k FROM s"
    push_json [{"k": "a"}, {"k": "b"}, {"k": "a"}, {}, {}] => ["a", "b", "null"];
}

case! { a_query_sees_updates_and_deletes:
    "CREATE TABLE t (id INT PRIMARY KEY, v INT);
     CREATE MATERIALIZED VIEW spread AS SELECT min(v), max(v), count(*) FROM t;
     INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);
     DELETE FROM t WHERE id = 1;
     UPDATE t SET v = v - 5 WHERE id = 3;
     SELECT * FROM spread"
    push_json [{"id": 4, "v": 22}, {"id": 2, "v": 21}] => [];
    finish() => ["21, 25, 3"];
}

case! { a_query_sorts_and_pages:
    "CREATE TABLE t (v INT); SELECT v FROM t ORDER BY v DESC LIMIT 2 OFFSET 1"
    push_json [{"v": 1}, {"v": 3}, {}, {"v": 2}] => [];
    finish() => ["3", "2"];
}
