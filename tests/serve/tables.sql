CREATE TABLE prices (shop INT, amount NUMERIC, extra JSONB, PRIMARY KEY (shop, amount));
CREATE MATERIALIZED VIEW offers AS SELECT * FROM prices;
CREATE MATERIALIZED VIEW total AS SELECT count(*) AS offers FROM prices;
