include: _base.yaml
task: medvqa_xl_pr_zh
dataset_kwargs:
  scenario: pr
  language: zh
