CREATE TABLE levels (tank INT PRIMARY KEY, site VARCHAR, level INT);

CREATE MATERIALIZED VIEW fullest AS
  SELECT site, tank FROM (
    SELECT site, tank, row_number() OVER (PARTITION BY site ORDER BY level DESC) AS place FROM levels
  ) AS ranked WHERE place <= 3;

SELECT site, count(*) FROM fullest GROUP BY site ORDER BY site;
