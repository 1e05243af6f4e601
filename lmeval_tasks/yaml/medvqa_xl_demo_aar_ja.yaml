include: _base.yaml
task: medvqa_xl_demo_aar_ja
dataset_kwargs:
  scenario: demo_aar
  language: ja
