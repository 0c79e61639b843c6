-- What one prompt adds to a rate. `scope` says which rows belong in the denominator, and a null
-- `x` in scope is a row that was left out. The rate is sum(y) / sum(w) over prompts.
CREATE MACRO _share(x, scope) AS {
    y: avg(CASE WHEN scope THEN x::DOUBLE END),
    w: 1::DOUBLE,
    n: count(CASE WHEN scope THEN x::DOUBLE END),
    events: count(CASE WHEN scope AND x::DOUBLE > 0 THEN 1 END),
    left_out: count(CASE WHEN scope AND x IS NULL THEN 1 END),
    least_mean: NULL::DOUBLE
};

-- A mean of differences, whose true value for any prompt lies between `lowest` and 1.
CREATE MACRO _shift(x, scope, lowest := -1) AS
    struct_update(_share(x, scope), least_mean := lowest::DOUBLE);

-- sum(x * weight) / sum(weight).
CREATE MACRO _weighted(x, weight, scope) AS {
    y: avg(CASE WHEN scope THEN x * weight END),
    w: avg(CASE WHEN scope AND x IS NOT NULL THEN weight END),
    n: count(CASE WHEN scope AND weight > 0 THEN x END),
    events: count(CASE WHEN scope AND x * weight > 0 THEN 1 END),
    left_out: count(CASE WHEN scope AND x * weight IS NULL THEN 1 END),
    least_mean: NULL::DOUBLE
};

-- The terms of one cluster, and then their sums of squares over a group's clusters.
CREATE MACRO _over_prompts(term) AS {
    y: coalesce(sum(term.y), 0),
    w: coalesce(sum(CASE WHEN term.n > 0 THEN term.w END), 0),
    prompts: count(CASE WHEN term.n > 0 THEN 1 END),
    n: sum(term.n::DOUBLE), events: sum(term.events::DOUBLE), left_out: sum(term.left_out::DOUBLE),
    least_mean: min(term.least_mean)
};

CREATE MACRO _over_clusters(c) AS {
    least_mean: min(c.least_mean), k: count(CASE WHEN c.w > 0 THEN 1 END),
    total: sum(c.y), weight: nullif(sum(c.w), 0),
    yy: sum(c.y * c.y), yw: sum(c.y * c.w), ww: sum(c.w * c.w),
    n_prompts: sum(c.prompts)::BIGINT, n: sum(c.n)::BIGINT, n_events: sum(c.events)::BIGINT,
    n_left_out: sum(c.left_out)::BIGINT
};

-- The 97.5% point of Student's t: tabled, then by its Cornish-Fisher expansion.
CREATE MACRO _t975(df) AS CASE
    WHEN df < 2 THEN 12.706205 WHEN df < 3 THEN 4.302653 WHEN df < 4 THEN 3.182446
    ELSE 1.959964 + (2.372272 + (2.822499 + (2.555850 + 1.589534 / df) / df) / df) / df
END;

-- The upper 97.5% Clopper-Pearson limit, for counts that need not be whole: exact with no hits,
-- and otherwise by Pratt's approximation (1968), since SQL has no beta quantile.
CREATE MACRO _upper_limit(hits, misses) AS CASE
    WHEN misses <= 0 THEN 1
    WHEN hits <= 0 THEN 1 - pow(0.025, 1 / misses)
    ELSE 1 / (1 + pow((hits + 1) / misses, 2) * pow(greatest(0,
        (81 * (hits + 1) * misses - 9 * (hits + misses) - 8 - 5.879892 * sqrt(
            9 * (hits + 1) * misses * (9 * (hits + misses) + 1.158541) + hits + misses + 1
        )) / (81 * pow(hits + 1, 2) - 52.573129 * (hits + 1) + 1)
    ), 3))
END;

CREATE MACRO _harmonic_mean(a, b) AS CASE WHEN a + b = 0 THEN 0 ELSE 2 * a * b / (a + b) END;
