include: _base.yaml
task: medvqa_xl_vti_zh
dataset_kwargs:
  scenario: vti
  language: zh
