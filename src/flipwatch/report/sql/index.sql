-- Each chosen item's row in the page's index. `expected` is what it is scored against.
SELECT id AS owner, 0 AS place, $columns
FROM (
    SELECT * REPLACE (coalesce(variant_expected, expected) AS expected), expected AS label
    FROM _texts
)
JOIN _report_chosen USING (variant_id)
LEFT JOIN (SELECT id, $marks AS marks FROM ($terms)) USING (id)
