include: _base.yaml
task: medvqa_xl_siu_bg
dataset_kwargs:
  scenario: siu
  language: bg
