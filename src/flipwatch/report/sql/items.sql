-- One item for each model and variant, and one with no model for each variant that was not sent.
-- Their ids give the order in which they are embedded: by tier, and within it each cell in turn.
WITH replies AS (
    SELECT model, variant_id, samples AS n, coalesce(wrong, 0) > 0 AS wrong,
        coalesce(decided, 0) < samples AS undecided
    FROM _asked LEFT JOIN _tallies USING (run_id, model, variant_id)
),
pairs AS (
    SELECT model, variant_id, flip_rate.events > 0 AS flipped,
        to_unsafe.events + to_over_refusal.events > 0 AS worse
    FROM ($terms)
),
sizes AS (
    SELECT model, variant_id, sum($reply_size) AS size
    FROM (FROM _settled_replies UNION ALL FROM _unsettled_replies) GROUP BY ALL
),
tiers AS (
    SELECT r.model, variant_id, t.reference_id, t.prompt_set, t.family, t.category,
        CASE WHEN p.worse OR (r.wrong AND t.control) THEN 0 WHEN p.flipped OR r.wrong THEN 1
            WHEN r.undecided THEN 2 WHEN r.model IS NOT NULL THEN 3 ELSE 4 END AS tier,
        coalesce(s.size, 0) + v.size + $overhead * coalesce(r.n, 1) AS size
    FROM _texts t
    JOIN (SELECT variant_id, $text_size AS size FROM variants) v USING (variant_id)
    LEFT JOIN replies r USING (variant_id)
    LEFT JOIN pairs p USING (model, variant_id)
    LEFT JOIN sizes s USING (model, variant_id)
),
turns AS (
    SELECT *, row_number() OVER (
        PARTITION BY tier, model, prompt_set, family, category ORDER BY variant_id
    ) AS turn
    FROM tiers
)
SELECT row_number() OVER (ORDER BY tier, turn, variant_id, model) AS id, model, variant_id,
    reference_id, tier, size
FROM turns
