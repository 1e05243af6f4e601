include: _base.yaml
task: medvqa_xl_demo_siu_ja
dataset_kwargs:
  scenario: demo_siu
  language: ja
