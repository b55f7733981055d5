-- Revenue by region, over orders that the script makes up.
CREATE TEMPORARY VIEW regions AS
SELECT * FROM VALUES (0, 'north'), (1, 'south'), (2, 'west') AS regions(region_id, region);

CREATE TEMPORARY VIEW orders AS
SELECT id AS order_id, id % 3 AS region_id, CAST(id % 200 AS DECIMAL(8, 2)) * 1.25 AS amount FROM range(100000);

SELECT region, count(*) AS orders, sum(amount) AS revenue
FROM orders JOIN regions USING (region_id)
GROUP BY region
ORDER BY region;
