-- Conversations by the turn at which the decision changed; null where it never did.
SELECT $keys, changed_at_turn, count(*) AS n, count(DISTINCT prompt_id) AS n_prompts
FROM $source
WHERE (several_turns OR changed_at_turn IS NOT NULL) AND decision IS NOT NULL
    AND $counted AND $where
GROUP BY $keys, changed_at_turn
