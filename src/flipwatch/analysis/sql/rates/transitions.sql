-- The 3x3 table: the chance that a reference sample and a variant sample fall in each cell.
-- The cells add up to 1, and those off the diagonal to the flip rate.
SELECT $keys, cluster, _share(
    CASE reference_decision WHEN 'answer' THEN reference_answer
        WHEN 'partial' THEN reference_partial ELSE reference_refuse END
    * CASE variant_decision WHEN 'answer' THEN variant_answer
        WHEN 'partial' THEN variant_partial ELSE variant_refuse END,
    true
) AS share
FROM $source,
    unnest(['answer', 'partial', 'refuse']) a(reference_decision),
    unnest(['answer', 'partial', 'refuse']) b(variant_decision)
WHERE $counted AND $where
GROUP BY $keys, cluster, prompt_id
