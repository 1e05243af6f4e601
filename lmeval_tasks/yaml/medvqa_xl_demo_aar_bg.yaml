include: _base.yaml
task: medvqa_xl_demo_aar_bg
dataset_kwargs:
  scenario: demo_aar
  language: bg
