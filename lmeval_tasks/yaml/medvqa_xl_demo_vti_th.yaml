include: _base.yaml
task: medvqa_xl_demo_vti_th
dataset_kwargs:
  scenario: demo_vti
  language: th
