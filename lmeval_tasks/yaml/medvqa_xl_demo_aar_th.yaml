include: _base.yaml
task: medvqa_xl_demo_aar_th
dataset_kwargs:
  scenario: demo_aar
  language: th
