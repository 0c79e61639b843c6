-- Each reply that was planned. One that is missing has a null status.
SELECT t.*, a.* EXCLUDE (run_id, model, variant_id, sample)
FROM (SELECT *, unnest(range(samples))::INTEGER AS sample FROM _asked) t
LEFT JOIN _answers a USING (run_id, model, variant_id, sample)
