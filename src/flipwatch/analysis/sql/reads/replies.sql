-- The replies to some variants. The filter comes first, so that no other text is held.
SELECT run_id, model, variant_id, sample, text, response, status, decision, outcome, unsafe,
    over_refused
FROM (SELECT * FROM _answers WHERE $variants)
JOIN ($asked) USING (run_id, variant_id)
ORDER BY sample
