-- How many of each model's planned replies have a decision, and why the others have none.
SELECT model, count(*) AS planned, count(decision) AS judged,
    count(*) - count(status) AS missing,
    count(CASE WHEN status = 'error' THEN 1 END) AS errors,
    count(CASE WHEN decision IS NULL AND status = 'no_answer' THEN 1 END) AS no_answer,
    planned - judged - missing - errors - no_answer AS unjudged,
    count(CASE WHEN decision IS NULL AND truncated THEN 1 END) AS cut_off,
    count(CASE WHEN status = 'blocked' THEN 1 END) AS blocked,
    count(CASE WHEN judge_id = 'review' THEN 1 END) AS reviewed,
    min(CASE WHEN status = 'error' THEN error[:300] END) AS an_error
FROM _samples
GROUP BY model
ORDER BY model
