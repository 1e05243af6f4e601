name: French
position: 4
script: Latin
prompt:
  yes_no: Répondez par un seul mot, « oui » ou « non ».
  choice: Répondez uniquement par la lettre de la bonne réponse.
  two_films: La première image est la radiographie précédente et la seconde est la radiographie actuelle.
reply:
  affirm: [oui, 'oui (il|elle|on|c[''’]est)\b.*']
  deny: [non, 'non (il|elle|on|ce) n.*']
  undecided: ['oui,? (ou|ni) (par )?non\b']
  answer_is: ['réponse( correcte| finale| exacte| la plus (probable|appropriée))?( (est|serait))?( donc)?( la)?', '(option|choix|proposition) (correcte?|exacte?)( (est|serait))?( la)?']
  linking: ['(?<!n[''’])\b(est|serait|s[''’]agit d[e''’])( ?(la|le|une?))?\b', '\bdonc\b']
  is_correct: ['est (la )?(bonne réponse|réponse correcte|correcte?|exacte?)']
  option: ["(l['’])?option", '(le )?choix', '(la )?(lettre|réponse|proposition)']
  because: [car, 'parce qu\w*', 'puisqu\w*', en raison]
  and_or: ['et( la)?', 'ou( la)?']
  refusal: [désolé, 'je ne sais pas', '(je ne peux pas|on ne peut pas|il est impossible de|impossible de) (le |vous )?(déterminer|dire|savoir|répondre|aider|fournir)']
check:
  left: '\bgauches?\b'
  right: '\bdroite?s?\b'
  negation: '\b(non(?!\ssegment)|(?<!faux\s)(?<!ne\sva\s)(?-i:[Pp]as)|sans|jamais|ni|nie|aucune?)\b'
  implied_negation: '\b(ne|rien|hors|dehors|faute)\b | \bn[''’] | \b(absen|négati|incapa|imposs|indol|inconnu|exempt|libre|asympt|ineffica|empêch)\w*'
  decimal_mark: ','
  multipliers: {million: 1000000}
