include: _base.yaml
task: medvqa_xl_vti_fr
dataset_kwargs:
  scenario: vti
  language: fr
