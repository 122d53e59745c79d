CREATE SOURCE events (kind VARCHAR, device VARCHAR, note VARCHAR, n INT)
  WITH (connector = 'webhook', listen = '${LISTEN}', is_batched = true);

CREATE SINK whole AS SELECT device, n FROM events WHERE kind = 'row'
  WITH (
    connector = 'http',
    url = 'http://127.0.0.1:${PORT}/row/{device}',
    header.Authorization = 'Bearer ${TOKEN}',
    header.X-Count = 'n={n}'
  );

CREATE SINK notes AS SELECT note FROM events WHERE kind = 'text'
  WITH (connector = 'http', url = 'http://127.0.0.1:${PORT}/text');

CREATE SINK routed WITH (connector = 'http', member.key = '${TOKEN}');
SELECT note AS url, json_object('text', device) AS payload INTO routed FROM events WHERE kind = 'json';
