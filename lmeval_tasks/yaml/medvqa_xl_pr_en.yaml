include: _base.yaml
task: medvqa_xl_pr_en
dataset_kwargs:
  scenario: pr
  language: en
