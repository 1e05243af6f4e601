include: _base.yaml
task: medvqa_xl_demo_aar_en
dataset_kwargs:
  scenario: demo_aar
  language: en
