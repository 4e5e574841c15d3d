site_name: topicframe
site_description: Fast topic models for Python, with figures whose truth is measured
use_directory_urls: false # so that the site also opens from a folder
exclude_docs: build/
extra_css: [site.css]
hooks: [docs/build/site.py]
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false # no request leaves the site
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    primary: indigo
markdown_extensions:
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            inherited_members: true
            show_overloads: false
nav:
  - Home: index.md
  - Get started:
      - install.md
      - concepts.md
      - which-model.md
      - tutorial.md
  - Guides:
      - Prepare:
          - Reading files: reading.md
          - words.md
      - Find topics:
          - lda.md
          - dmm.md
          - author-topic.md
          - choosing-topics.md
          - Named themes: themes.md
          - embeddings.md
          - Keywords, labels and names: steering.md
      - Check them:
          - stability.md
          - diagnostics.md
          - validation.md
          - scores.md
      - Ask questions:
          - effects.md
          - robustness.md
          - covariates.md
          - content.md
          - correlations.md
          - outcomes.md
      - Keep and share:
          - report.md
          - exports.md
          - Confidential text: sharing.md
          - Saving and resuming: files.md
          - updating.md
  - Worked studies:
      - studies/survey.md
      - studies/speeches.md
      - studies/messages.md
      - studies/new-model.md
  - Help:
      - questions.md
      - glossary.md
      - coming-from.md
  - Reference:
      - Python: api.md
      - commands.md
      - tables.md
      - plots.md
      - reference.md
      - formats.md
      - priors.md
      - arviz.md
      - file-format.md
  - Methods:
      - methods/index.md
      - methods/models.md
      - Stability and convergence: methods/stability.md
      - Effects: methods/effects.md
      - The number of topics: methods/choosing-topics.md
      - Names and outliers: methods/assigning.md
      - Embeddings: methods/embeddings.md
      - Keyword topics: methods/keywords.md
      - Words that vary: methods/content.md
      - Correlations: methods/correlations.md
      - Outcomes: methods/outcomes.md
      - Scores: methods/scores.md
      - Parts: methods/parts.md
      - Reading: methods/reading.md
      - Words: methods/words.md
      - methods/timings.md
  - Scale and extend:
      - Scaling:
          - speed.md
          - large-corpora.md
          - cluster.md
      - Extending:
          - plugins.md
          - pymc.md
          - writing-a-reader.md
          - checking.md
          - simulation.md
      - Internals:
          - architecture.md
          - The Gibbs samplers: samplers.md
          - cvb0.md
          - variational.md
          - The kernels: internals.md
  - About:
      - citing.md
      - changelog.md
