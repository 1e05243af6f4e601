include: _base.yaml
task: medvqa_xl_siu_ar
dataset_kwargs:
  scenario: siu
  language: ar
