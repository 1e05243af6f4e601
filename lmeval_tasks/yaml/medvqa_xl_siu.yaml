group: medvqa_xl_siu
task:
- medvqa_xl_siu_en
- medvqa_xl_siu_zh
- medvqa_xl_siu_es
- medvqa_xl_siu_fr
- medvqa_xl_siu_ja
- medvqa_xl_siu_th
- medvqa_xl_siu_ar
- medvqa_xl_siu_bg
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
