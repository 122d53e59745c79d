-- Nothing is declared.

SELECT * FROM pumps WHERE status = "fault"

SELECT device FROM pumps p JOIN limits l ON p.id = l.id

SELECT count(*) FROM pumps GROUP BY SessionWindow(second, 5, 600)

SELECT device FORM pumps

-- A file with only comments.
