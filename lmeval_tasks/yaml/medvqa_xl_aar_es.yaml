include: _base.yaml
task: medvqa_xl_aar_es
dataset_kwargs:
  scenario: aar
  language: es
