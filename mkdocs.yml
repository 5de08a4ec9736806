site_name: Handspan
site_description: Hands, faces and gaze in video, for the study of gesture and gaze
strict: true
use_directory_urls: false  # so that the built site also opens from a folder
exclude_docs: |
  generate_reference.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false  # so that the site loads nothing from outside
extra_css: [tables.css]
markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
nav:
  - index.md
  - tutorial.md
  - How to:
      - how-to/track.md
      - how-to/review.md
      - how-to/learn.md
      - how-to/accuracy.md
      - how-to/gaze.md
      - how-to/pair.md
      - how-to/gestures.md
      - how-to/elan.md
      - how-to/agree.md
      - how-to/export.md
      - how-to/share.md
      - how-to/notebook.md
      - how-to/batch.md
      - how-to/live.md
  - Reference:
      - Commands: reference/commands.md
      - Python: reference/python.md
      - Tables: reference/tables.md
      - Formats, tiers and answers: reference/formats.md
      - Parameters: reference/parameters.md
      - glossary.md
  - Background:
      - benchmarks.md
      - methods.md
      - architecture.md
      - contributing.md
