include: _base.yaml
task: medvqa_xl_siu_zh
dataset_kwargs:
  scenario: siu
  language: zh
