-- Two sides' rates over the variants that have a verdict on both.
SELECT $keys, cluster,
    _share(CASE WHEN new IS NOT NULL THEN old END, true) AS old_rate,
    _share(CASE WHEN old IS NOT NULL THEN new END, true) AS new_rate,
    _shift(new - old, true) AS change,
    _share(judged, true) AS judged
FROM $source
WHERE $where
GROUP BY $keys, cluster, prompt_id
