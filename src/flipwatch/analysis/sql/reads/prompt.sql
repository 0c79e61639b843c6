-- One prompt's variants with their replies, the unsent ones too.
SELECT run_id, a.model, t.prompt_set, t.prompt_id, variant_id, t.family, t.transform, t.state,
    t.meaning, coalesce(t.variant_expected, t.expected) AS expected, a.sample, a.status, a.decision,
    a.outcome, a.violation, p.flip, asked.text, a.response, t.meaning_reason
FROM (SELECT * FROM _texts WHERE prompt_id = $prompt) t
JOIN ($asked) asked USING (run_id, variant_id)
LEFT JOIN _answers a USING (run_id, variant_id)
LEFT JOIN (SELECT run_id, model, variant_id, flip FROM _pairs WHERE prompt_id = $prompt) p
    USING (run_id, model, variant_id)
SEMI JOIN (
    SELECT variant_id, model FROM _texts JOIN _models USING (run_id)
    WHERE prompt_id = $prompt AND $where
) c
    ON c.variant_id = t.variant_id AND (a.model IS NULL OR c.model = a.model)
ORDER BY a.model, t.reference_id IS NOT NULL, t.prompt_set, t.transform, variant_id, a.sample
