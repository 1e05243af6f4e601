group: medvqa_xl_pr
task:
- medvqa_xl_pr_en
- medvqa_xl_pr_zh
- medvqa_xl_pr_es
- medvqa_xl_pr_fr
- medvqa_xl_pr_ja
- medvqa_xl_pr_th
- medvqa_xl_pr_ar
- medvqa_xl_pr_bg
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
