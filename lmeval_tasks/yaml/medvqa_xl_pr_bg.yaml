include: _base.yaml
task: medvqa_xl_pr_bg
dataset_kwargs:
  scenario: pr
  language: bg
