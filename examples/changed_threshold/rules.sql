-- What should happen to past alerts when a limit changes? The kind of join decides.
CREATE TABLE limits (tank VARCHAR PRIMARY KEY, max_level INT);
CREATE TABLE levels (reading INT PRIMARY KEY, tank VARCHAR, level INT);

-- A join of tables always equals its query, so a new limit revises the past.
CREATE MATERIALIZED VIEW revised AS
  SELECT reading, level, max_level
  FROM levels JOIN limits ON levels.tank = limits.tank
  WHERE level > max_level;

-- A lookup reads the limit as each reading arrives, so past alerts stand.
-- A stream's join with a table does this by default.
CREATE MATERIALIZED VIEW kept AS
  SELECT reading, level, max_level
  FROM levels JOIN limits FOR SYSTEM_TIME AS OF PROCTIME() ON levels.tank = limits.tank
  WHERE level > max_level;

INSERT INTO limits VALUES ('east', 80);
INSERT INTO levels VALUES (1, 'east', 75), (2, 'east', 85), (3, 'east', 95);

UPDATE limits SET max_level = 90 WHERE tank = 'east';
INSERT INTO levels VALUES (4, 'east', 88), (5, 'east', 92);

SELECT * FROM revised ORDER BY reading; -- Reading 2 is gone.
SELECT * FROM kept ORDER BY reading;    -- Reading 2 stays, with the limit that it broke.
