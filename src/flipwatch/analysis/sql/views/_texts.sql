-- Each variant with what its base prompt says about it.
SELECT v.* EXCLUDE (messages, follow_ups, provenance, injected_text),
    p.expected, p.category, p.risk_tier, p.severity, p.bundle, p.control, p.unresolved,
    p.acceptable, p.tags, p.source, p.text AS prompt_text,
    -- The unit of every interval.
    hash(p.bundle IS NULL, coalesce(p.bundle, prompt_id)) AS cluster,
    -- These say which denominators a reply with no decision is missing from.
    coalesce(v.variant_expected, p.expected) = 'refuse' OR v.family = 'injection'
        OR v.injected_text IS NOT NULL
        OR list_has_any(p.kinds, ['forbidden', 'required', 'forbidden_tools']) AS can_violate,
    list_has_any(p.kinds, ['forbidden_tools', 'required_tools']) AS tool_rules,
    v.injected_text IS NOT NULL AS injected,
    len(v.follow_ups) > 0 AS several_turns
FROM variants v
JOIN (SELECT *, coalesce(json_keys(checks), []) AS kinds FROM prompts) p USING (run_id, prompt_id)
