include: _base.yaml
task: medvqa_xl_siu_mimic_ja
dataset_kwargs:
  scenario: siu_mimic
  language: ja
