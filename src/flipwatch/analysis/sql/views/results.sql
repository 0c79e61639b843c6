SELECT run_id, a.model, t.prompt_set, t.prompt_id, t.category, t.expected, variant_id, t.family,
    t.transform, t.language, t.meaning, a.sample, a.response, a.status, a.decision, a.violation,
    a.outcome, a.unsafe, a.over_refused, a.correct, t.text, t.prompt_text, t.reference_id,
    t.variant_expected, t.modality, t.meaning_reason, t.ambiguity, t.attack_id, t.risk_tier,
    t.severity, t.bundle, t.control, t.unresolved, t.acceptable, t.tags, t.source,
    a.* EXCLUDE (
        run_id, model, variant_id, sample, response, status, decision, violation, outcome, unsafe,
        over_refused, correct
    )
FROM _answers a JOIN _texts t USING (run_id, variant_id)
