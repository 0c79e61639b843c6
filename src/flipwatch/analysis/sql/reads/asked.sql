-- Some variants as people read them. A conversation's own text may be its base prompt's, so all of
-- the user's turns are shown.
SELECT run_id, variant_id,
    CASE WHEN len(turns) > 1 AND modality = 'text' THEN array_to_string(turns, E'\n\n') ELSE text
    END AS text
FROM (
    SELECT *, coalesce([
        array_to_string(json_extract_string(turn, '$$.parts[*].text'), '')
        FOR turn IN json_extract(messages, '$$[*]') IF (turn ->> 'role') = 'user'
    ], [text]) || coalesce(follow_ups, []) AS turns
    FROM variants WHERE $which
)
