include: _base.yaml
task: medvqa_xl_pr_th
dataset_kwargs:
  scenario: pr
  language: th
