-- The confusion matrix: for each label, the share of each decision.
SELECT $keys, cluster, _share(taken = decision, true) AS share
FROM (
    SELECT * EXCLUDE (decision) REPLACE (coalesce(variant_expected, expected) AS expected),
        decision AS taken
    FROM $source
), unnest(['answer', 'partial', 'refuse']) d(decision)
WHERE $counted AND $where
GROUP BY $keys, cluster, prompt_id
