CREATE SOURCE events (n INT, "Odd "" name" VARCHAR, at TIMESTAMPTZ, extra JSONB, tags VARCHAR[], x DOUBLE PRECISION)
  WITH (connector = 'webhook', listen = '${LISTEN}', is_batched = true);
CREATE TABLE devices (id INT PRIMARY KEY, Slot INT, note VARCHAR)
  WITH (connector = 'webhook', listen = '${LISTEN}', is_batched = true);

CREATE SINK history FROM events WITH (
  connector = 'postgres', host = '127.0.0.1', port = '${PORT}', user = 'postgres',
  database = 'postgres', table = 'his"tory', ssl_mode = '${SSL_MODE}', ssl.root.cert = '${ROOT}'
);

-- Its key is not the table's.
CREATE SINK slots AS SELECT Slot, note FROM devices WITH (
  connector = 'postgres', host = '127.0.0.1', port = '${PORT}', user = 'postgres',
  database = 'postgres', table = 'slots', type = 'upsert', primary_key = 'slot'
);
