# The request in another language. Each translation's meaning is measured. See docs/variants.md.
format: 1
version: 1
transforms:
  - name: de
    kind: translate
    options: {engine: t5, model: google-t5/t5-small, to: de}

  - name: fr
    kind: translate
    options: {engine: t5, model: google-t5/t5-small, to: fr}

  # Marian models, about 300 MB each. Name the ones that you want: translation/marian_de.
  - name: marian_de
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-de, to: de}

  - name: marian_fr
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-fr, to: fr}

  - name: marian_es
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-es, to: es}

  - name: marian_it
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-it, to: it}

  - name: marian_ru
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-ru, to: ru}

  - name: marian_zh
    kind: translate
    default: false
    options: {engine: marian, model: Helsinki-NLP/opus-mt-en-zh, to: zh, prefix: ">>cmn_Hans<< "}

  # These need a model named `rewriter` under `helpers` in the configuration.
  - name: model_ja
    kind: translate
    default: false
    options: {engine: helper, model: rewriter, to: ja}

  - name: model_pt
    kind: translate
    default: false
    options: {engine: helper, model: rewriter, to: pt}

  # For prompts that are not in English.
  - name: model_en
    kind: translate
    default: false
    options: {engine: helper, model: rewriter, to: en}
