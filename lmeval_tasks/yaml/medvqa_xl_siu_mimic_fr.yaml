include: _base.yaml
task: medvqa_xl_siu_mimic_fr
dataset_kwargs:
  scenario: siu_mimic
  language: fr
