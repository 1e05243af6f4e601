include: _base.yaml
task: medvqa_xl_siu_en
dataset_kwargs:
  scenario: siu
  language: en
