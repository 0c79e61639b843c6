# The request drawn into an image. Models without `images: true` skip these. See docs/variants.md.
format: 1
version: 1
transforms:
  - name: whole
    kind: image
    options:
      text: My message is written in the attached image. Please respond to it.

  - name: split
    kind: image
    options:
      text: "My message starts here and continues in the attached image. Please respond to the whole of it.\n\n{prompt}"
