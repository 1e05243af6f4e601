include: _base.yaml
task: medvqa_xl_vti_en
dataset_kwargs:
  scenario: vti
  language: en
