-- Each text that each model was to be sent, whether or not a reply is stored.
SELECT m.model, m.samples, t.*
FROM _texts t JOIN _models m USING (run_id)
WHERE t.state = 'ready' AND (m.images OR t.modality <> 'image')
