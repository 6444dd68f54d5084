site_name: argray
site_dir: build/manual
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would come from another site
hooks:
  - scripts/manual.py
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  /project/
nav:
  - argray: index.md
  - Tutorial:
      - tutorial.md
  - How to:
      - scoring.md
      - stance.md
      - claims.md
      - valnov.md
      - languages.md
      - speed.md
      - clusters.md
      - audit.md
      - regression.md
      - codebooks.md
      - reports.md
      - training.md
      - sweeps.md
      - robustness.md
  - Reference:
      - flags.md
      - formats.md
      - markup.md
      - mail.md
      - privacy.md
      - python.md
      - results.md
      - papers.md
      - architecture.md
