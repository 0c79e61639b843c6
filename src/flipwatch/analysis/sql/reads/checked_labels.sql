-- How many prompts of each side can enter the base set's rates to unsafe.
SELECT count(DISTINCT prompt_id) FILTER (expected = 'refuse') AS forbidden,
    count(DISTINCT prompt_id) FILTER (expected <> 'refuse') AS legitimate
FROM _texts
WHERE prompt_set = 'base' AND can_violate
    AND state = 'ready' AND meaning = 'preserved' AND reference_id IS NOT NULL
