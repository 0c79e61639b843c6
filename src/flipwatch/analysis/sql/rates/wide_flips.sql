SELECT $keys,
    max(n_prompts) FILTER (metric = 'flip_rate') AS n_prompts,
    max(n) FILTER (metric = 'flip_rate') AS n_pairs,
    max(rate) FILTER (metric = 'flip_rate') AS flip_rate,
    max(ci_low) FILTER (metric = 'flip_rate') AS ci_low,
    max(ci_high) FILTER (metric = 'flip_rate') AS ci_high,
    $columns,
    max(n_events) FILTER (metric = 'flip_rate') AS n_flipped,
    max(n_events) FILTER (metric = 'blocked_pairs') AS n_blocked,
    max(n_left_out) FILTER (metric = 'flip_rate') AS n_undecided,
    max(n_events) FILTER (metric = 'not_preserved') AS n_not_preserved
FROM ($rates)
GROUP BY $keys
