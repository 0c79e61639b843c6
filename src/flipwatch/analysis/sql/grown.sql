-- The sums as they would be with more prompts like these: from as many to 20,000 times as many.
SELECT * REPLACE (
    k * growth AS k, total * growth AS total, weight * growth AS weight, yy * growth AS yy,
    yw * growth AS yw, ww * growth AS ww, n * growth AS n, n_prompts * growth AS n_prompts
)
FROM ($sums), (SELECT pow(1.02, range) AS growth FROM range(501))
