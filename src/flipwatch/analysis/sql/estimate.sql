-- Every rate and its 95% interval: one row for each group and metric.
WITH means AS (
    -- Rounding removes the last bits, which depend on the order in which threads add up.
    SELECT *, round(total / weight, 14) + 0 AS rate, weight / k AS size,
        (total + weight / k) / (weight + 2 * weight / k) AS padded,
        _t975(k - 1) AS t, _t975(n - 1) AS t_rows
    FROM ($sums)
),
spreads AS (
    SELECT *,
        -- Korn-Graubard's effective sample size. The design effect is estimated with one all-event
        -- and one no-event cluster added, so that a few like clusters do not pass for certainty.
        least(n, k * padded * (1 - padded) * (k + 2) * size * size / (
            yy - 2 * padded * yw + padded * padded * ww
            + size * size * (pow(1 - padded, 2) + padded * padded)
        )) * pow(t_rows / t, 2) AS n_effective,
        greatest(0, yy - 2 * rate * yw + rate * rate * ww) * k / greatest(k - 1, 1) AS squares
    FROM means
),
counts AS (
    SELECT *, rate * n_effective AS hits, (1 - rate) * n_effective AS misses,
        least_mean IS NOT NULL AS signed,
        -- Signed figures: a t interval on the clusters' paired differences. Each side's variance
        -- has three more clusters that lie far out on that side, so that seeing no difference
        -- proves no more than seeing no event does.
        t * sqrt(squares + 3 * pow(size * least(1, greatest(0, rate - least_mean)), 2)) / weight
            AS below,
        t * sqrt(squares + 3 * pow(size * least(1, 1 - rate), 2)) / weight AS above
    FROM spreads
)
SELECT $keys, metric, rate,
    CASE WHEN rate IS NULL THEN NULL WHEN signed THEN round(greatest(-1, rate - below), 12)
        ELSE round(1 - _upper_limit(misses, hits), 12) END AS ci_low,
    CASE WHEN rate IS NULL THEN NULL WHEN signed THEN round(least(1, rate + above), 12)
        ELSE round(_upper_limit(hits, misses), 12) END AS ci_high,
    n_prompts, n, n_events, n_left_out
FROM counts
