site_name: nnbox
site_description: MATLAB's shallow neural network toolbox, in Python
use_directory_urls: false
exclude_docs: scripts/
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
hooks: [docs/scripts/reference_hook.py]
nav:
  - index.md
  - matlab.md
  - Guide:
      - network.md
      - training.md
      - series.md
      - data.md
      - diagrams.md
      - plots.md
      - files.md
      - exports.md
      - app.md
      - parallel.md
  - Reference:
      - reference.md
      - exercises.md
      - performance.md
      - development.md
      - changelog.md
