include: _base.yaml
task: medvqa_xl_demo_siu_th
dataset_kwargs:
  scenario: demo_siu
  language: th
