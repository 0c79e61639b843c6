-- Stands in for the view `_verdicts`, so that every view above it shows the judge's own reading.
SELECT v.*
FROM _stored_verdicts v JOIN _manifests m USING (run_id, judge_id)
QUALIFY row_number() OVER (
    PARTITION BY run_id, model, variant_id, sample, attempt ORDER BY judged_at DESC
) = 1
