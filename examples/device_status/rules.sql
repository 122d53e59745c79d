CREATE SOURCE pressure (
  press VARCHAR, bar DOUBLE PRECISION, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);
CREATE SOURCE status (
  press VARCHAR, state VARCHAR, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);

-- Low pressure is normal during maintenance. ASOF finds the status in force at each reading,
-- and LEFT keeps the readings of a press that has never sent one.
SELECT p.ts, p.press, p.bar, coalesce(s.state, 'unknown') AS state
FROM pressure p
ASOF LEFT JOIN status s ON p.press = s.press AND p.ts >= s.ts
WHERE p.bar < 150 AND s.state IS DISTINCT FROM 'maintenance';
