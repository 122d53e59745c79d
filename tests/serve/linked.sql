CREATE SOURCE readings (n INT) WITH (connector = 'webhook', listen = '${LISTEN}');

CREATE SINK pager AS SELECT n FROM readings WHERE n > 0
  WITH (connector = 'http', url = 'http://127.0.0.1:${PORT}/');
