include: _base.yaml
task: medvqa_xl_vti_bg
dataset_kwargs:
  scenario: vti
  language: bg
