CREATE SOURCE readings (n BIGINT)
  WITH (connector = 'mqtt', url = '${BROKER}', topic = 'in',
        username = 'gateway', password = '${PASSWORD}',
        tls.ca = '${CA}', tls.client_cert = '${CERTIFICATE}', tls.client_key = '${KEY}')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK latest FROM readings
  WITH (connector = 'mqtt', url = '${BROKER}', topic = 'out', retain = 'true',
        username = 'gateway', password = '${PASSWORD}',
        tls.ca = '${CA}', tls.client_cert = '${CERTIFICATE}', tls.client_key = '${KEY}')
  FORMAT PLAIN ENCODE JSON;
