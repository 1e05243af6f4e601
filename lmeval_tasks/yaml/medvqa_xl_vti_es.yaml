include: _base.yaml
task: medvqa_xl_vti_es
dataset_kwargs:
  scenario: vti
  language: es
