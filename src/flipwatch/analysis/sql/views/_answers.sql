SELECT r.* REPLACE (coalesce(v.status, r.status) AS status),
    v.* EXCLUDE (run_id, model, variant_id, sample, attempt, status)
FROM _replies r LEFT JOIN _verdicts v USING (run_id, model, variant_id, sample, attempt)
