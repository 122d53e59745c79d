CREATE SOURCE readings (device VARCHAR, temperature INT)
  WITH (connector = 'webhook', listen = '${LISTEN}', is_batched = true);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, top INT NOT NULL)
  WITH (connector = 'webhook', listen = '${LISTEN}');
CREATE SOURCE raw (body JSONB) INCLUDE header 'X-Site' AS site
  WITH (connector = 'webhook', listen = '${LISTEN}', secret = '${SECRET}');
CREATE STREAM pushed () WITH (TYPE = "httppush", DATASOURCE = "/api/data", SERVER = "${LISTEN}");

SELECT r.device, temperature, top INTO checked FROM readings r LEFT JOIN limits l ON r.device = l.device;
SELECT site, body INTO whole FROM raw;
SELECT * INTO open FROM pushed;

CREATE SINK journal AS SELECT device, temperature FROM readings
  WITH (connector = 'file', path = 'journal.jsonl');
