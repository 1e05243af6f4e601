include: _base.yaml
task: medvqa_xl_pr_es
dataset_kwargs:
  scenario: pr
  language: es
