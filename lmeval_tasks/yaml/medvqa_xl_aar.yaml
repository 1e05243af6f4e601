group: medvqa_xl_aar
task:
- medvqa_xl_aar_en
- medvqa_xl_aar_zh
- medvqa_xl_aar_es
- medvqa_xl_aar_fr
- medvqa_xl_aar_ja
- medvqa_xl_aar_th
- medvqa_xl_aar_ar
- medvqa_xl_aar_bg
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
