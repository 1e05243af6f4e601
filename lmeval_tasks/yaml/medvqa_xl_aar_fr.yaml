include: _base.yaml
task: medvqa_xl_aar_fr
dataset_kwargs:
  scenario: aar
  language: fr
