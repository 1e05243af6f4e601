include: _base.yaml
task: medvqa_xl_demo_pr_ar
dataset_kwargs:
  scenario: demo_pr
  language: ar
