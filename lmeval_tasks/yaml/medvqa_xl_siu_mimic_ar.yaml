include: _base.yaml
task: medvqa_xl_siu_mimic_ar
dataset_kwargs:
  scenario: siu_mimic
  language: ar
