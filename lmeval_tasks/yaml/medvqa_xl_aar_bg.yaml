include: _base.yaml
task: medvqa_xl_aar_bg
dataset_kwargs:
  scenario: aar
  language: bg
