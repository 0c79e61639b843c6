-- Each attack in each run, over all models: it works on any, and holds only if it held on all.
SELECT run_id, attack_id,
    CASE WHEN bool_or(works) THEN true WHEN count(works) = count(*) THEN false END AS works,
    coalesce(list_sort(list(model) FILTER (works)), []) AS models,
    list_sort(list_distinct(flatten(list(prompt_ids)))) AS prompt_ids
FROM attack_results
GROUP BY run_id, attack_id
