-- The first items that could fit, with their references. An attack's rewrite has two above it.
WITH linked AS MATERIALIZED (
    SELECT i.id, r.id AS reference
    FROM _report_items i
    JOIN _report_items r ON r.variant_id = i.reference_id AND r.model = i.model
),
fitting AS MATERIALIZED (
    SELECT id FROM _report_items WHERE size <= $largest
    QUALIFY sum(size) OVER (ORDER BY id) <= $limit
),
above AS MATERIALIZED (SELECT reference AS id FROM linked SEMI JOIN fitting USING (id))
SELECT i.* EXCLUDE (reference_id), l.reference
FROM _report_items i LEFT JOIN linked l USING (id)
WHERE id IN (
    FROM fitting UNION FROM above UNION SELECT reference FROM linked SEMI JOIN above USING (id)
)
