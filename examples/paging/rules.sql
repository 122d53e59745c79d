-- Tells Slack of every change to an alert, and opens and resolves a PagerDuty incident.
-- Under `rulec test` or `--input`, the payloads are printed and nobody is paged.

CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ)
  WITH (connector = 'webhook');
SET event_time = 'ts';

CREATE ALERT overheating AS
  SELECT device, temperature FROM readings
  PARTITION BY device
  RAISE WHEN temperature > 100 FOR INTERVAL '30 seconds'
  CLEAR WHEN temperature < 95;

-- `plain_text` keeps a device's name from being read as a link or a mention.
CREATE SINK slack AS
  SELECT json_object(
    'text', 'Overheating ' || state,
    'blocks', json_array(json_object(
      'type', 'section',
      'text', json_object(
        'type', 'plain_text',
        'text', concat(device, ' is at ', temperature, ' °C: ', state)
      )
    ))
  ) AS payload
  FROM overheating
  WITH (connector = 'http', url = '${SLACK_WEBHOOK_URL}');

-- One `dedup_key` for each device makes `resolve` close the incident that `trigger` opened.
CREATE SINK pagerduty AS
  SELECT json_object(
    'event_action', CASE state WHEN 'cleared' THEN 'resolve' ELSE 'trigger' END,
    'dedup_key', concat(alert, '/', device),
    'payload', json_object(
      'summary', concat(device, ' is at ', temperature, ' °C'),
      'source', device,
      'severity', 'critical',
      'timestamp', at
    )
  ) AS payload
  FROM overheating
  WITH (
    connector = 'http',
    url = 'https://events.pagerduty.com/v2/enqueue',
    member.routing_key = '${PAGERDUTY_ROUTING_KEY}'
  );
