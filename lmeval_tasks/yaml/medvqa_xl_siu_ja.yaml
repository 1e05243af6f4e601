include: _base.yaml
task: medvqa_xl_siu_ja
dataset_kwargs:
  scenario: siu
  language: ja
