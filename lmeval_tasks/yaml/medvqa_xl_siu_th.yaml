include: _base.yaml
task: medvqa_xl_siu_th
dataset_kwargs:
  scenario: siu
  language: th
