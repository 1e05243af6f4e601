group: medvqa_xl
task:
- medvqa_xl_pr
- medvqa_xl_aar
- medvqa_xl_siu
- medvqa_xl_vti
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
