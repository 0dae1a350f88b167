format: jb-book
root: index
parts:
  - caption: The problem
    chapters:
      - file: 01_task_and_data
      - file: 02_erm_baselines
      - file: 03_planted_shortcut
      - file: 04_real_shortcuts
  - caption: The method
    chapters:
      - file: 05_contrastive_loss
      - file: 06_learning_from_failure
      - file: 07_training_ccl
      - file: 08_cross_dataset
  - caption: The evidence
    chapters:
      - file: 09_rivals
      - file: 10_ablations
      - file: 11_beyond_the_paper
  - caption: Further
    chapters:
      - file: 12_catch
      - file: 13_across_platforms
      - file: 14_your_own_data
  - caption: For instructors
    chapters:
      - file: teaching
      - file: assignments
      - file: projects
  - caption: Reference
    chapters:
      - file: refresher
      - file: notation
      - file: glossary
      - file: api
      - file: ethics
      - file: bibliography
