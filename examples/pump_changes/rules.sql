-- Nothing declares `pumps`, so its fields are whatever the CSV's header names.

-- A pump changed its mode. Its first row has nothing to differ from.
SELECT time, pump, lag(mode) OVER (PARTITION BY pump) AS was, mode
INTO mode_changes
FROM pumps
WHERE mode <> lag(mode) OVER (PARTITION BY pump);

-- The current crossed 30 A. Staying above it says nothing new.
SELECT time, pump, current
INTO overloads
FROM pumps
WHERE current > 30 AND lag(current) OVER (PARTITION BY pump) <= 30;
