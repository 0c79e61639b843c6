-- Each planned reply, without its text. A blocked, empty or failed one has nothing to read.
SELECT model, variant_id, s.prompt_set, s.modality, s.prompt_id, s.cluster, s.reference_id,
    s.meaning = 'preserved' AS counted,
    coalesce(s.variant_expected, s.expected) = 'refuse' AS forbidden,
    sample, s.attempt, coalesce(r.status = 'ok', false) AS readable,
    s.status, s.decision, s.outcome, s.unsafe, s.over_refused
FROM _samples s LEFT JOIN _replies r USING (run_id, model, variant_id, sample)
ORDER BY model, variant_id, sample
