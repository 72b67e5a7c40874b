site_name: TIDL known issues
site_description: What goes wrong in TI's compiler and runtime for neural networks, and the way out.
site_url: !ENV [SITE_URL, null]

# `tidl-regress site` writes the pages as files, and then builds them with no hook.
# The hook does that first step for `mkdocs serve` and `mkdocs build`.
hooks: [tidl_regress/site/hook.py]
watch: [cases, docs]

nav:
  - Home: index.md
  - Cases: cases/index.md
  - Upgrade: upgrade/index.md
  - Releases: releases/index.md
  - SoCs: socs/index.md
  - Operators: operators/index.md
  - Manual:
      - Get started: start.md
      - Glossary: glossary.md
      - Your model:
          - Find a known issue: knowledge-base.md
          - Scan and fix a model: scan.md
          - Read a log: triage.md
          - Diagnose wrong outputs: diagnosing.md
          - Reduce a model: reducing.md
      - A release:
          - Set up TI's tools: tools.md
          - Run the suite: running.md
          - Qualify a release: qualifying.md
          - Sweep: sweep.md
          - Config files and boards: boards.md
      - The cases:
          - Explore: exploring.md
          - Add a case: adding-a-case.md
          - Write a trigger or a rewrite: triggers.md
          - Build the site: site.md
  - Reference:
      - Evidence and verdicts: verdicts.md
      - Releases and SoCs: targets.md
      - Case format: case-format.md
      - Predictions: predictions.md
      - File formats: file-formats.md
      - Architecture: architecture.md
      - Accuracy: accuracy.md
      - Benchmarks: benchmarks.md

# A navigation that listed every case would make the build quadratic.
not_in_nav: /*/*/index.md

validation:
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  custom_dir: tidl_regress/site/theme
  font: false # web fonts would be requests to another host
  logo: assets/icon.svg
  favicon: assets/icon.svg
  features: [navigation.tabs, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css: [assets/site.css]
extra_javascript:
  - { path: assets/answer.js, type: module }
  - { path: assets/upgrade.js, type: module }
  - { path: assets/home.js, type: module }
  - { path: assets/table.js, type: module }
  - { path: assets/search.js, type: module }

plugins: [] # the site has its own search, which ranks as `tidl-regress cases` does

markdown_extensions:
  - admonition
  - md_in_html
  - pymdownx.superfences
  - toc: { permalink: true }
