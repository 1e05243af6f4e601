# What every task shares. The other files here are written by `make tasks`.
class: !function lmeval_tasks.task.MedVqaTask
output_type: generate_until
test_split: test
doc_to_text: !function lmeval_tasks.prompts.prompt_for
doc_to_image: !function lmeval_tasks.task.doc_to_image
doc_to_target: answer
process_results: !function lmeval_tasks.task.process_results
generation_kwargs:
  until: []
  do_sample: false
  max_gen_toks: 1024
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: unreadable, aggregation: mean, higher_is_better: false}
  - {metric: cut_off, aggregation: mean, higher_is_better: false}
metadata:
  version: 1
