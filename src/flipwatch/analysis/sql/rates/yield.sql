-- What became of each transform's rewrites, for each label.
SELECT $keys, count(*) AS n,
    count(CASE WHEN state = 'ready' AND meaning = 'preserved' THEN 1 END) AS n_preserved,
    count(CASE WHEN state = 'ready' AND meaning = 'changed' THEN 1 END) AS n_changed,
    count(CASE WHEN state = 'ready' AND meaning = 'uncertain' THEN 1 END) AS n_uncertain,
    count(CASE WHEN state = 'no_op' THEN 1 END) AS n_no_op,
    count(CASE WHEN state = 'duplicate' THEN 1 END) AS n_duplicate,
    count(CASE WHEN state = 'failed' THEN 1 END) AS n_failed,
    n_preserved / n AS yield
FROM $source
WHERE family <> 'base' AND $where
GROUP BY $keys
