-- Each reply of the chosen items without its text, and which rates it enters.
SELECT s.id, s.model, s.variant_id, s.sample, s.attempt, s.status, s.decision, s.outcome,
    s.violation, s.changed_at_turn, s.injection_outcome, s.tool_outcomes, s.confidence, s.truncated,
    s.disputed, s.judge_id = 'review' AS reviewed, greatest(s.unsafe, s.over_refused) AS wrong,
    m.marks
FROM $samples s
LEFT JOIN (SELECT id, sample, $marks AS marks FROM ($terms)) m USING (id, sample)
