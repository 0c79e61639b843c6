-- What an interval needs to know about each group and metric: sums over its clusters.
-- The terms hold one row for each group and prompt, with a column for each metric (see macros.sql).
SELECT $keys, metric, unnest(sums)
FROM (
    SELECT $keys, _over_clusters(COLUMNS(* EXCLUDE ($keys, cluster)))
    FROM (
        SELECT $keys, cluster, _over_prompts(COLUMNS(* EXCLUDE ($keys, cluster)))
        FROM (SELECT $keys, cluster, $metrics FROM ($terms))
        GROUP BY $keys, cluster
    )
    GROUP BY $keys
) UNPIVOT (sums FOR metric IN ($metrics))
