SELECT device, temperature FROM readings
WHERE temperature > 100 AND lag(temperature) OVER (PARTITION BY device) <= 100;
