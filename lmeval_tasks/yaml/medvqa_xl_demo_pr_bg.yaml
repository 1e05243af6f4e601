include: _base.yaml
task: medvqa_xl_demo_pr_bg
dataset_kwargs:
  scenario: demo_pr
  language: bg
