include: _base.yaml
task: medvqa_xl_aar_ja
dataset_kwargs:
  scenario: aar
  language: ja
