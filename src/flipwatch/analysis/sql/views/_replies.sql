-- The reply that counts: the last attempt. Most runs had one, and need no sorting out.
SELECT * FROM _settled_replies
UNION ALL
SELECT * FROM _unsettled_replies
QUALIFY row_number() OVER (
    PARTITION BY run_id, model, variant_id, sample ORDER BY attempt DESC, created_at
) = 1
