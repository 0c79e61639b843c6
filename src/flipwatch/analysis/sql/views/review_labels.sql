-- Every label and note. `latest` marks the label that stands for its reviewer.
SELECT * REPLACE (created_at::TIMESTAMP AS created_at),
    label IS NOT NULL AND row_number() OVER (
        PARTITION BY run_id, item, reviewer, label IS NULL ORDER BY created_at DESC
    ) = 1 AS latest
FROM _review_labels
