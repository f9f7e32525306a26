title: Vessels from scribbles
author: The vessellib developers
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off"  # papermill executes them
bibtex_bibfiles: [book/references.bib]
# The downloaded notebooks install the library from this URL. The publishing workflow sets it.
repository:
  url: ""
sphinx:
  recursive_update: true
  config:
    include_patterns: ["book/**"]
    smartquotes_action: qe  # leaves the two hyphens of an option alone
    myst_heading_anchors: 3
    myst_update_mathjax: false
    bibtex_reference_style: author_year
    nb_output_stderr: remove  # progress bars
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context: {default_mode: auto}
    # Jupyter Book's own, less Thebe, whose script raises an error.
    extensions: [sphinx_togglebutton, sphinx_copybutton, myst_nb, jupyter_book, sphinx_external_toc,
      sphinx_comments, sphinx_design, sphinx_book_theme, sphinxcontrib.bibtex,
      sphinx_multitoc_numbering, sphinx.ext.autodoc, sphinx.ext.napoleon]
    # The reference page. Types and shapes are in the docstrings, as text and not as links.
    default_role: code
    autodoc_typehints: none
    napoleon_custom_sections: [[Attributes, params_style]]  # allows "mask, fov" in one entry
    napoleon_use_param: false
    napoleon_use_rtype: false
    nitpick_ignore_regex: [["py:.*", ".*"]]
    mathjax_path: mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full
    mathjax2_config:
      tex2jax: {processClass: math}
      HTML-CSS:
        {availableFonts: [], preferredFont: null, imageFont: null, webFont: STIX-Web, linebreaks: {automatic: true}}
      fast-preview: {disabled: true}
      showMathMenu: false
      messageStyle: none
    html_theme_options:
      navbar_persistent: []
      extra_footer: >-
        Each caption names its data. Any pictures of CHASE_DB1 are adapted from Fraz et al. (2012),
        under <a href="https://creativecommons.org/licenses/by/4.0/">CC BY 4.0</a>.
        The page "Data and scores" credits all datasets.
