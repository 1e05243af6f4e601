include: _base.yaml
task: medvqa_xl_pr_ar
dataset_kwargs:
  scenario: pr
  language: ar
