include: _base.yaml
task: medvqa_xl_siu_mimic_zh
dataset_kwargs:
  scenario: siu_mimic
  language: zh
