-- What an interval needs to know about each group and metric: sums over its clusters.
-- The terms hold one row for each group and prompt, with a column for each metric (see macros.sql).
SELECT $keys, metric, min(least_mean) AS least_mean, count(CASE WHEN w > 0 THEN 1 END) AS k,
    sum(y) AS total, nullif(sum(w), 0) AS weight,
    sum(y * y) AS yy, sum(y * w) AS yw, sum(w * w) AS ww,
    sum(prompts)::BIGINT AS n_prompts, sum(n)::BIGINT AS n,
    sum(events)::BIGINT AS n_events, sum(left_out)::BIGINT AS n_left_out
FROM (
    SELECT $keys, metric,
        coalesce(sum(term.y), 0) AS y,
        coalesce(sum(CASE WHEN term.n > 0 THEN term.w END), 0) AS w,
        count(CASE WHEN term.n > 0 THEN 1 END) AS prompts,
        sum(term.n) AS n, sum(term.events) AS events, sum(term.left_out) AS left_out,
        min(term.least_mean) AS least_mean
    FROM (SELECT $keys, cluster, $metrics FROM ($terms)) UNPIVOT (term FOR metric IN ($metrics))
    GROUP BY $keys, metric, cluster
)
GROUP BY $keys, metric
