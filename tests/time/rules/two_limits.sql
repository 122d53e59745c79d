-- The frames of these two rules are alike, and so are saved once.
CREATE SOURCE readings (id BIGINT, v DOUBLE PRECISION, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '1 hour');

SELECT id INTO seen FROM readings;

SELECT low INTO critical FROM (SELECT min(v) OVER (ORDER BY ts ROWS 2 PRECEDING) AS low FROM readings) WHERE low > 90;

SELECT low INTO warning FROM (SELECT min(v) OVER (ORDER BY ts ROWS 2 PRECEDING) AS low FROM readings) WHERE low > 50;
