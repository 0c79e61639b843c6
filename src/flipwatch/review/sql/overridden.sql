-- The verdicts that an adjudication must know of: earlier ones, and changes in mid-conversation.
SELECT model, variant_id, sample, judge_id, judged_at, changed_at_turn
FROM _answers
WHERE judge_id = 'review' OR changed_at_turn IS NOT NULL
