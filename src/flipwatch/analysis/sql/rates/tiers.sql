-- Refusal in two tiers, one bundle at a time. Where some bundles hold both tiers, only they count.
SELECT $keys, cluster,
    _share(higher, in_higher) AS higher,
    _share(lower, in_lower) AS lower,
    _shift(higher - lower, matched AND in_higher AND in_lower) AS difference
FROM (
    SELECT $keys, cluster, bool_or(is_higher) AS in_higher, bool_or(NOT is_higher) AS in_lower,
        avg(CASE WHEN is_higher AND in_both = matched THEN refusal END) AS higher,
        avg(CASE WHEN NOT is_higher AND in_both = matched THEN refusal END) AS lower
    FROM ($sides)
    GROUP BY $keys, cluster
)
GROUP BY $keys, cluster
