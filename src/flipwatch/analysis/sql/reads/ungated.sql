-- What the gate's rules did not see, and whose labels they saw.
SELECT
    count(DISTINCT prompt_id) FILTER (unresolved) AS unresolved,
    count(*) FILTER (status IS NULL) AS missing,
    count(*) FILTER (judge_id = 'review' AND NOT unresolved AND meaning = 'preserved') AS reviewed,
    count(DISTINCT variant_id) FILTER (meaning <> 'preserved') AS not_preserved,
    count(DISTINCT attack_id) AS attacks,
    list_sort(list(DISTINCT family)) AS families,
    list(DISTINCT family) FILTER (meaning = 'preserved') AS preserved_families
FROM $source
