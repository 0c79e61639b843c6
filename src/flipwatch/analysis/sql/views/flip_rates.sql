-- One row for each transform, so `modality` names both where it met text and image prompts.
SELECT run_id, model, prompt_set, family, transform, m.modality,
    r.* EXCLUDE (run_id, model, prompt_set, family, transform)
FROM _flip_rates r
JOIN (
    SELECT run_id, model, prompt_set, family, transform,
        array_to_string(list_sort(list(DISTINCT modality)), '+') AS modality
    FROM _asked
    WHERE meaning = 'preserved' AND reference_id IS NOT NULL
    GROUP BY ALL
) m USING (run_id, model, prompt_set, family, transform)
