-- The verdict that counts: the newest adjudicated review, or else the newest of the run's judge.
SELECT v.*
FROM _stored_verdicts v JOIN _manifests m USING (run_id)
WHERE v.judge_id IN (m.judge_id, 'review')
QUALIFY row_number() OVER (
    PARTITION BY run_id, model, variant_id, sample, attempt
    ORDER BY v.judge_id = 'review' DESC, judged_at DESC
) = 1
