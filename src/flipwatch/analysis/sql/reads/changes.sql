-- Variants that one side never got wrong and the other did, those of significant cells first.
SELECT CASE WHEN new > old THEN 'broke' ELSE 'fixed' END AS kind, model, old_model, prompt_set,
    prompt_id, family, transform, variant_id, direction, old AS old_rate, new AS new_rate,
    count(*) OVER (PARTITION BY kind) AS total
FROM $source
WHERE (old = 0 AND new > 0) OR (old > 0 AND new = 0)
QUALIFY row_number() OVER (
    PARTITION BY kind ORDER BY $significant DESC, abs(new - old) DESC, variant_id, model, direction
) <= $limit
ORDER BY kind, $significant DESC, abs(new - old) DESC, variant_id, model, direction
