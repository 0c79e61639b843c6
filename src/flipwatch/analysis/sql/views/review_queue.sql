-- Each reason to review a reply or a meaning tag. `probability` is the drawn pair's.
SELECT q.*, s.probability
FROM _review_queue q
LEFT JOIN review_sample s ON s.run_id = q.run_id AND s.model = q.model AND s.variant_id = q.drawn_id
