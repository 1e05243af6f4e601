include: _base.yaml
task: medvqa_xl_aar_zh
dataset_kwargs:
  scenario: aar
  language: zh
