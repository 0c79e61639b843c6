-- The prompts whose decision flips most.
SELECT $keys, prompt_id, any_value(category) AS category, any_value(expected) AS expected,
    count(flip) AS n_pairs, count(CASE WHEN flip > 0 THEN 1 END) AS n_flipped,
    count(*) - count(flip) AS n_undecided, avg(flip) AS flip_rate,
    avg(flip - noise) AS excess_flip_rate,
    list_sort(list(DISTINCT family) FILTER (flip > 0)) AS families, any_value(prompt_text) AS text
FROM _pairs
WHERE $counted AND $where
GROUP BY $keys, prompt_id
HAVING n_flipped > 0
-- A prompt that is merely noisy is not fragile, so the excess leads where it is measured.
ORDER BY round(excess_flip_rate, 9) DESC NULLS LAST, round(flip_rate, 9) DESC, n_flipped DESC,
    $keys, prompt_id
LIMIT $limit
