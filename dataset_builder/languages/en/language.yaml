# The keys are explained in docs/languages.md.
name: English
position: 1
script: Latin
prompt:
  yes_no: 'Reply with one word, "yes" or "no".'
  choice: Reply with only the letter of the correct option.
  two_films: The first image is the prior radiograph and the second is the current one.
reply:
  affirm: ['yes', 'yes (it|there|they|the|this) .*']
  deny: ['no', 'no (it is|there is|there are|they are) not?\b.*']
  answer_is: ['(the )?(final |correct |best |right )?answer( is)?', '\b(is|would be)']
  option: [option, choice]
