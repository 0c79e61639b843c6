-- Why prompts and variants are left out of a comparison.
WITH prompts_of_both AS (
    SELECT prompt_id, CASE
        WHEN o.run_id IS NULL THEN 'only in the new run'
        WHEN n.run_id IS NULL THEN 'only in the old run'
        WHEN (o.expected, o.acceptable, o.checks)
            IS DISTINCT FROM (n.expected, n.acceptable, n.checks)
            THEN 'with another label or other checks'
        WHEN o.text <> n.text THEN 'reworded'
        WHEN o.unresolved OR n.unresolved THEN 'unresolved'
    END AS why
    FROM (SELECT * FROM prompts WHERE run_id = $old) o
    FULL JOIN (SELECT * FROM prompts WHERE run_id = $new) n USING (prompt_id)
)
SELECT 'prompt' AS unit, why, count(*) AS n FROM prompts_of_both GROUP BY why
UNION ALL
SELECT 'variant', why, count(*)
FROM (
    SELECT CASE
        WHEN NOT (bool_or(run_id = $old) AND bool_or(run_id = $new)) THEN 'in only one run'
        WHEN bool_or(meaning <> 'preserved') THEN 'whose meaning is not preserved'
    END AS why
    FROM variants
    SEMI JOIN (SELECT * FROM prompts_of_both WHERE why IS NULL) USING (prompt_id)
    WHERE state = 'ready'
    GROUP BY variant_id
)
GROUP BY why
ORDER BY ALL
