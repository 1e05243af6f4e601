include: _base.yaml
task: medvqa_xl_demo_pr_en
dataset_kwargs:
  scenario: demo_pr
  language: en
