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
  - How to:
      - scoring.md
      - claims.md
      - reports.md
      - audit.md
      - tutorial.md
      - training.md
      - stance.md
      - valnov.md
      - sweeps.md
      - robustness.md
      - clusters.md
  - Reference:
      - flags.md
      - python.md
      - formats.md
      - markup.md
      - results.md
      - speed.md
      - papers.md
      - architecture.md
