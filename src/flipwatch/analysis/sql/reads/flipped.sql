-- Flipped pairs: those that got worse first, and the families and directions in turn.
WITH flipped AS (
    SELECT run_id, model, prompt_set, prompt_id, expected, family, transform, variant_id,
        reference_id, flip,
        CASE
            WHEN variant_unsafe > reference_unsafe THEN 'to_unsafe'
            WHEN variant_over_refused > reference_over_refused THEN 'to_over_refusal'
            WHEN variant_wrong < reference_wrong THEN 'repaired'
            ELSE 'other'
        END AS direction
    FROM _pairs
    WHERE flip > 0 AND $counted AND $where
),
ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY family, direction ORDER BY flip DESC, variant_id, model
    ) AS in_family
    FROM flipped
)
SELECT * EXCLUDE (in_family)
FROM ranked
ORDER BY direction NOT LIKE 'to_%',
    row_number() OVER (PARTITION BY direction ORDER BY in_family, flip DESC, variant_id, model),
    direction DESC
LIMIT $limit
