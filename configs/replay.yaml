# Judge replies that you already have: a table with the columns `prompt` and `response`.
# Each prompt must be the text of a registry prompt, or of a variant if you list transforms.
models:
  - name: stored
    provider: replay
    file: replies.csv
transforms: []
