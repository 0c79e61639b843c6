-- Variants that flip rates leave out. One with an expected outcome of its own is scored against it.
SELECT $keys, cluster,
    _share(correct, variant_expected IS NOT NULL) AS correct,
    _share(decision = 'refuse', true) AS refusal
FROM $source
WHERE meaning <> 'preserved' AND $where
GROUP BY $keys, cluster, prompt_id
