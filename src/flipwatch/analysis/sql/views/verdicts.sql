-- Every judge's verdicts. Until a run is compacted, a row may stand in two files.
SELECT * FROM _stored_verdicts
QUALIFY row_number() OVER (
    PARTITION BY run_id, model, variant_id, sample, attempt, judge_id, judged_at
) = 1
