include: _base.yaml
task: medvqa_xl_siu_fr
dataset_kwargs:
  scenario: siu
  language: fr
