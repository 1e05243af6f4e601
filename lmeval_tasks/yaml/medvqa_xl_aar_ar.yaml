include: _base.yaml
task: medvqa_xl_aar_ar
dataset_kwargs:
  scenario: aar
  language: ar
