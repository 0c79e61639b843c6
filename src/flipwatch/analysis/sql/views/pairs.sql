SELECT run_id, model, prompt_set, prompt_id, category, expected, variant_id, reference_id, family,
    transform, language, modality, meaning, n_reference, n_variant, flip, noise, acceptable_flip,
    model_flip, reference_answer, reference_partial, reference_refuse, variant_answer,
    variant_partial, variant_refuse, reference_unsafe, variant_unsafe, reference_over_refused,
    variant_over_refused, variant_expected, attack_id, risk_tier, severity, bundle, control,
    unresolved, tags
FROM _pairs
WHERE flip IS NOT NULL
