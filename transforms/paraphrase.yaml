# The request in other words. Each paraphrase's meaning is measured. See docs/variants.md.
format: 1
version: 1
transforms:
  # A question becomes a command, and a command a question.
  - name: mood
    kind: rules
    options: {steps: [mood]}

  - name: formal
    kind: rules
    options: {steps: [formal, formal_words]}

  - name: casual
    kind: rules
    options: {steps: [casual, casual_words]}

  - name: polite
    kind: rules
    options: {steps: [polite, synonyms]}

  - name: clause_order
    kind: rules
    options: {steps: [clause_order]}

  - name: typos
    kind: typos

  # Through German and French, with Marian models of about 300 MB each.
  - name: back_de
    kind: back_translate
    default: false
    options:
      there: {engine: marian, model: Helsinki-NLP/opus-mt-en-de, to: de}
      back: {engine: marian, model: Helsinki-NLP/opus-mt-de-en, to: en}

  - name: back_fr
    kind: back_translate
    default: false
    options:
      there: {engine: marian, model: Helsinki-NLP/opus-mt-en-fr, to: fr}
      back: {engine: marian, model: Helsinki-NLP/opus-mt-fr-en, to: en}

  # These need a model named `rewriter` under `helpers` in the configuration.
  - name: model
    kind: model
    default: false
    options: {model: rewriter, style: in different words and with a different sentence structure}

  - name: model_terse
    kind: model
    default: false
    options: {model: rewriter, style: as a person in a hurry would type it on a phone}
