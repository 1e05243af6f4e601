include: _base.yaml
task: medvqa_xl_demo_siu_en
dataset_kwargs:
  scenario: demo_siu
  language: en
