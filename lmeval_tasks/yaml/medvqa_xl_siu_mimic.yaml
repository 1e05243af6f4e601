group: medvqa_xl_siu_mimic
task:
- medvqa_xl_siu_mimic_en
- medvqa_xl_siu_mimic_zh
- medvqa_xl_siu_mimic_es
- medvqa_xl_siu_mimic_fr
- medvqa_xl_siu_mimic_ja
- medvqa_xl_siu_mimic_th
- medvqa_xl_siu_mimic_ar
- medvqa_xl_siu_mimic_bg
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
