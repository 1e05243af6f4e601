include: _base.yaml
task: medvqa_xl_vti_th
dataset_kwargs:
  scenario: vti
  language: th
