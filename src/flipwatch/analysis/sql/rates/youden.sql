-- Youden's J. Matched bundles give a paired interval. Tiers that share no bundle are independent,
-- and their two intervals are combined by Newcombe's method.
SELECT $keys, h.n AS n_higher, h.rate AS higher_refusal, h.ci_low AS higher_refusal_low,
    h.ci_high AS higher_refusal_high, l.n AS n_lower, l.rate AS lower_refusal,
    l.ci_low AS lower_refusal_low, l.ci_high AS lower_refusal_high, h.rate - l.rate AS youden_j,
    coalesce(d.ci_low, youden_j - sqrt(pow(h.rate - h.ci_low, 2) + pow(l.ci_high - l.rate, 2)))
        AS ci_low,
    coalesce(d.ci_high, youden_j + sqrt(pow(h.ci_high - h.rate, 2) + pow(l.rate - l.ci_low, 2)))
        AS ci_high,
    h.n_left_out + l.n_left_out AS n_left_out
FROM (
    SELECT $keys, first(r) FILTER (metric = 'higher') AS h, first(r) FILTER (metric = 'lower') AS l,
        first(r) FILTER (metric = 'difference') AS d
    FROM ($rates) r
    GROUP BY $keys
)
WHERE h.n + h.n_left_out > 0 AND l.n + l.n_left_out > 0
