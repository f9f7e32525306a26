format: jb-book
root: book/index
parts:
  - caption: The two papers
    numbered: 1
    chapters:
      - file: book/chapters/01_scribbles
      - file: book/chapters/02_stage_one
      - file: book/chapters/03_edge_refinement
      - file: book/chapters/04_bilateral_filter
      - file: book/chapters/05_mixup
      - file: book/chapters/06_hysteresis
      - file: book/chapters/07_gpu_ablations
  - caption: Beyond the papers
    numbered: 1
    chapters:
      - file: book/chapters/08_tube_fit
      - file: book/chapters/09_own_images
  - caption: Results
    numbered: 1
    chapters:
      - file: book/chapters/10_results
      - file: book/chapters/11_comparators
      - file: book/chapters/12_claims
      - file: book/chapters/13_speed
      - file: book/chapters/14_papers
  - caption: For teachers
    chapters:
      - file: book/labs
      - file: book/notation
      - file: book/glossary
  - caption: Reference
    chapters:
      - file: book/commands
      - file: book/files
      - file: book/labels
      - file: book/preprocessing
      - file: book/outputs
      - file: book/measurements
      - file: book/annotator
      - file: book/models
      - file: book/data
      - file: book/reading
      - file: book/extending
      - file: book/reference
      - file: book/bibliography
