include: _base.yaml
task: medvqa_xl_aar_th
dataset_kwargs:
  scenario: aar
  language: th
