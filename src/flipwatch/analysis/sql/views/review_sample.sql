-- Each pair of the random sample, with the chance that it had of being drawn.
SELECT * EXCLUDE (position),
    count(*) OVER (PARTITION BY run_id, model, prompt_set, modality) / population AS probability
FROM _review_sample
