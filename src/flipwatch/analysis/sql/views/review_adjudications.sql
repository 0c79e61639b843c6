-- Every adjudication. `latest` marks the one that counts.
SELECT * REPLACE (created_at::TIMESTAMP AS created_at),
    row_number() OVER (PARTITION BY run_id, item ORDER BY created_at DESC) = 1 AS latest
FROM _review_adjudications
