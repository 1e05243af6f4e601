group: medvqa_xl_vti
task:
- medvqa_xl_vti_en
- medvqa_xl_vti_zh
- medvqa_xl_vti_es
- medvqa_xl_vti_fr
- medvqa_xl_vti_ja
- medvqa_xl_vti_th
- medvqa_xl_vti_ar
- medvqa_xl_vti_bg
aggregate_metric_list:
- metric: acc
  aggregation: mean
  weight_by_size: true
- metric: unreadable
  aggregation: mean
  weight_by_size: true
- metric: cut_off
  aggregation: mean
  weight_by_size: true
metadata:
  version: 1
