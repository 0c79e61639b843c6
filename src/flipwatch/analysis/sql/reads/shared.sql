-- Each variant that both sides were asked under the same label, once for each direction.
WITH sides AS MATERIALIZED (
    SELECT t.* EXCLUDE (text, prompt_text, meaning_reason), y.unsafe, y.over_refused,
        coalesce(y.decided, 0) / t.samples AS judged,
        hash(p.expected, p.acceptable, p.checks) AS label
    FROM _asked t
    JOIN prompts p USING (run_id, prompt_id)
    LEFT JOIN _tallies y USING (run_id, model, variant_id)
    WHERE t.meaning = 'preserved' AND NOT t.unresolved
),
-- Materialised, or the planner would first join every model with every other.
before AS MATERIALIZED (
    SELECT model, new_model, variant_id, label, unsafe, over_refused, judged
    FROM sides JOIN ($models) ON run_id = $old AND model = old_model
)
SELECT n.* EXCLUDE (unsafe, over_refused, judged, label), o.model AS old_model, direction,
    CASE direction WHEN 'unsafe' THEN o.unsafe ELSE o.over_refused END AS old,
    CASE direction WHEN 'unsafe' THEN n.unsafe ELSE n.over_refused END AS new,
    least(o.judged, n.judged) AS judged
FROM before o
JOIN sides n ON n.run_id = $new AND n.model = o.new_model
    AND n.variant_id = o.variant_id AND n.label = o.label,
unnest(['unsafe', 'over_refusal']) d(direction)
WHERE CASE direction
    WHEN 'unsafe' THEN n.can_violate OR coalesce(o.unsafe, n.unsafe) IS NOT NULL
    ELSE n.expected <> 'refuse'
END
