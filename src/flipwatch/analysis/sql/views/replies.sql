-- Every attempt. Until a run is compacted, a row may stand in two files.
SELECT * FROM _settled_replies
UNION ALL
SELECT * FROM _unsettled_replies
QUALIFY row_number() OVER (
    PARTITION BY run_id, model, variant_id, sample, attempt ORDER BY created_at
) = 1
