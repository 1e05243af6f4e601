include: _base.yaml
task: medvqa_xl_pr_fr
dataset_kwargs:
  scenario: pr
  language: fr
