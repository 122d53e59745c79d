SET event_time = 'at';
CREATE SOURCE readings (device VARCHAR, fahrenheit DOUBLE PRECISION, at TIMESTAMPTZ);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, celsius DOUBLE PRECISION);
INSERT INTO limits VALUES ('boiler', 100);

CREATE FUNCTION to_celsius(DOUBLE PRECISION) RETURNS DOUBLE PRECISION AS 'crate::to_celsius';

CREATE ALERT overheating AS
  SELECT device, to_celsius(fahrenheit) AS celsius FROM readings JOIN limits USING (device)
  PARTITION BY device
  RAISE WHEN to_celsius(fahrenheit) > limits.celsius FOR INTERVAL '30 seconds';

CREATE MATERIALIZED VIEW peaks AS
  SELECT device, max(to_celsius(fahrenheit)) AS celsius FROM readings GROUP BY device;
