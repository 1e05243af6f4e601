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
check:
  left: '\bleft\b(?!\s(the|untreated|shift|anterior\sdescending)) | (?-i:\bL)(?=\s(side|lung))'
  right: '\bright\b(?!.(after|away|before|handed)) | (?-i:\bR)(?=\s(side|lung|vertebral))'
  negation: '\b(no(?!\.\s?\d)|not(?!\sonly)|without|never|neither|nor|none|cannot|den(y|ies|ied))\b | n[''’]t\b'
  implied_negation: >-
    \b(non|nothing|un(?!der|til|it)|a(febr|sympt|typ|gangl|nur|symm)|absen|in(ab|ad|ap|co|su|vol|tact)
    |irre|imposs|false|lack|fail|free|negativ|except|refus|reject|only|asthen|adynam|prevent|spar[ei]|plain|weakness|over.the.counter)\w*
    | \wless\b
  multipliers: {million: 1000000, thousand: 1000}
