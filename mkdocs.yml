site_name: topicframe
site_description: Fast topic models for Python, with figures whose truth is measured
use_directory_urls: false # so that the site also opens from a folder
exclude_docs: build/
hooks: [docs/build/site.py]
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false # no request leaves the site
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    primary: indigo
markdown_extensions:
  - pymdownx.highlight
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
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            inherited_members: true
            show_overloads: false
