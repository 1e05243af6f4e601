include: _base.yaml
task: medvqa_xl_aar_en
dataset_kwargs:
  scenario: aar
  language: en
