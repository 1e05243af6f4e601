include: _base.yaml
task: medvqa_xl_pr_ja
dataset_kwargs:
  scenario: pr
  language: ja
