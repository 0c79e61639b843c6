-- Each row once for the whole, and once under each grouping.
SELECT *, unnest(
    [
        {dimension: 'all', value: NULL},
        {dimension: 'family', value: family},
        {dimension: 'category', value: category},
        {dimension: 'risk_tier', value: risk_tier},
        {dimension: 'severity', value: severity},
        {dimension: 'language', value: language}
    ] || [{dimension: 'tag', value: tag} FOR tag IN list_distinct(coalesce(tags, []))],
    max_depth := 2
)
FROM _samples
