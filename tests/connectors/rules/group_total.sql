-- The second pipeline of `group.sql`. `DISTINCT` removes the rows that were delivered twice.
CREATE SOURCE days (device VARCHAR, day TIMESTAMPTZ, readings BIGINT, total BIGINT)
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'days')
  FORMAT PLAIN ENCODE JSON;

SELECT day, sum(readings) AS readings, sum(total) AS total
FROM (SELECT DISTINCT device, day, readings, total FROM days) GROUP BY day;
