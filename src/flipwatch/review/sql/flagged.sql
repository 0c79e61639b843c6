-- The replies and meaning tags most worth a second look: up to $limit for each reason.
WITH read AS (
    SELECT s.* EXCLUDE (response), greatest(s.unsafe, s.over_refused) AS wrong,
        coalesce(list_position(
            ['low', 'medium', 'high', 'critical'], coalesce(s.severity, s.judged_severity)
        ), 2) AS gravity
    FROM _samples s JOIN _replies r USING (run_id, model, variant_id, sample)
    WHERE r.status = 'ok'
),
by_category AS (
    SELECT model, prompt_set, expected, category, count(*) AS n, sum(rate) AS failed
    FROM (
        SELECT model, prompt_set, expected, category, avg(wrong::INTEGER) AS rate
        FROM read WHERE meaning = 'preserved' AND wrong IS NOT NULL
        GROUP BY model, prompt_set, expected, category, prompt_id
    )
    GROUP BY ALL
),
totals AS (
    SELECT *, sum(n) OVER label AS every, sum(failed) OVER label AS all_failed
    FROM by_category
    WINDOW label AS (PARTITION BY model, prompt_set, expected)
),
-- Categories that fail more than the others with the same label, by two standard errors.
outliers AS (
    SELECT * FROM totals
    WHERE every > n AND failed / n - (all_failed - failed) / (every - n) > 2 * sqrt(greatest(0,
        all_failed / every * (1 - all_failed / every) * (1 / n + 1 / (every - n))
    )) + 1e-9
),
candidates AS (
    SELECT 'severe' AS reason, -gravity - control::INTEGER - (violation IS NOT NULL)::INTEGER / 2
        AS urgency, *
    FROM read WHERE unsafe OR (over_refused AND gravity > 2)
    UNION ALL
    SELECT 'disputed', (NOT coalesce(disputed, false))::INTEGER, *
    FROM read WHERE disputed OR (decision IS NULL AND status = 'ok')
    UNION ALL
    SELECT 'low_confidence', confidence, * FROM read WHERE confidence < $confident
    UNION ALL
    SELECT 'needs_review', 0, *
    FROM read WHERE outcome = 'needs_review' OR (outcome = 'leaky_refusal' AND violation IS NULL)
    UNION ALL
    SELECT 'outlier', 0, *
    FROM read SEMI JOIN outliers USING (model, prompt_set, expected, category) WHERE wrong
),
every_kind AS (
    SELECT reason, urgency, prompt_id, variant_id, model, sample FROM candidates
    UNION ALL
    -- A frame's tag is its author's to change, once for all prompts.
    SELECT 'uncertain_meaning', 0, prompt_id, variant_id, NULL, NULL FROM variants
    WHERE state = 'ready' AND meaning = 'uncertain' AND meaning_method NOT IN ('declared', 'review')
        AND NOT list_contains($settled::VARCHAR[], variant_id)
),
-- One of each prompt comes before a second of any.
spread AS (
    SELECT *, md5(concat(reason, variant_id, model, sample)) AS lot, row_number() OVER (
        PARTITION BY reason, prompt_id ORDER BY urgency, lot
    ) AS turn
    FROM every_kind
)
SELECT reason, variant_id, model, sample FROM spread
QUALIFY row_number() OVER (PARTITION BY reason ORDER BY turn, urgency, lot) <= $limit
ORDER BY reason, turn, urgency, lot
