-- `changed` names what differs from the series' run before, since that moves a rate too.
SELECT run_id, started_at, state, config_name, $keys, metric, rate, ci_low, ci_high, n_prompts, n,
    n_events, n_left_out,
    nullif(concat_ws(', ',
        CASE WHEN registry_hash <> lag(registry_hash) OVER series THEN 'registry' END,
        CASE WHEN policy_version <> lag(policy_version) OVER series THEN 'policy' END,
        CASE WHEN transforms_hash <> lag(transforms_hash) OVER series THEN 'transforms' END,
        CASE WHEN judge_id <> lag(judge_id) OVER series THEN 'judge' END
    ), '') AS changed
FROM (SELECT * FROM ($rates) WHERE $applies) JOIN runs USING (run_id)
WINDOW series AS (PARTITION BY config_name, $keys, metric ORDER BY started_at, run_id)
ORDER BY config_name, $keys, list_position($names, metric), started_at, run_id
