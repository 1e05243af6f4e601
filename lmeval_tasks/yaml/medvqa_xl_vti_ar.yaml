include: _base.yaml
task: medvqa_xl_vti_ar
dataset_kwargs:
  scenario: vti
  language: ar
