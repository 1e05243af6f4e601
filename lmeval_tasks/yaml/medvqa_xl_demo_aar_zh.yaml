include: _base.yaml
task: medvqa_xl_demo_aar_zh
dataset_kwargs:
  scenario: demo_aar
  language: zh
