CREATE SOURCE readings (device BIGINT, temperature DOUBLE PRECISION)
  WITH (connector = 'webhook', listen = '${LISTEN}', is_batched = true);

CREATE ALERT hot AS
  SELECT device FROM readings PARTITION BY device RAISE WHEN temperature > 100;
