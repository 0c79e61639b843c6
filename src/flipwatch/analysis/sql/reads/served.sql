-- What answered, as the provider named it, and how many labels came from review.
SELECT run_id, model,
    coalesce(list_sort(list(DISTINCT model_version) FILTER (model_version IS NOT NULL)), [])
        AS versions,
    count(*) FILTER (judge_id = 'review') AS reviewed
FROM _answers
GROUP BY run_id, model
