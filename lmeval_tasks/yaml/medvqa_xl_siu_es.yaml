include: _base.yaml
task: medvqa_xl_siu_es
dataset_kwargs:
  scenario: siu
  language: es
