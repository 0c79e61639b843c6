SELECT run_id, started_at::TIMESTAMP AS started_at, finished_at::TIMESTAMP AS finished_at, state,
    baseline, config_name, models, samples, n_planned, only_prompt, registry_hash,
    registry_version, policy_version, transforms_hash, judge_id, pruned_at::TIMESTAMP AS pruned_at,
    flipwatch_version, format_version
FROM _manifests JOIN _states USING (run_id)
ORDER BY _manifests.started_at, run_id
