title: Contrastive Learning for Text
author: the authors of ccl_lib
copyright: "2026"
only_build_toc_files: true

# Pages show the stored outputs. `make chapters` makes those again.
execute:
  execute_notebooks: "off"

# `make address URL=...` fills in the three marked lines, which turns on the Colab buttons.
repository:
  url: ""  # address
  branch: "main"  # address
  path_to_book: book
launch_buttons:
  colab_url: ""  # address

html:
  favicon: _static/favicon.svg

parse:
  myst_enable_extensions: [dollarmath, linkify]

sphinx:
  recursive_update: true  # Or the theme options below would replace the Colab settings above.
  local_extensions:
    docstrings: _extensions
    local_mathjax: _extensions
    no_thebe: _extensions
  config:
    myst_heading_anchors: 2
    nb_merge_streams: true
    smartquotes_action: D  # Dashes only. With curled quotes, "auto" could not be copied as code.
    html_use_index: false  # Nothing links to it.
    html_static_path: [_static]
    html_context:
      default_mode: auto  # Follow the reader's light or dark setting. Unset, it logs an error.
    html_theme_options:
      navbar_persistent: []  # The side bar already has a search box.
