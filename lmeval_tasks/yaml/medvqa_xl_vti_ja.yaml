include: _base.yaml
task: medvqa_xl_vti_ja
dataset_kwargs:
  scenario: vti
  language: ja
