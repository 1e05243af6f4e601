group: medvqa_xl_demo
task:
- medvqa_xl_demo_pr
- medvqa_xl_demo_aar
- medvqa_xl_demo_siu
- medvqa_xl_demo_vti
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
