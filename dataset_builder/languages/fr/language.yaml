name: French
position: 4
script: Latin
prompt:
  yes_no: Répondez par un seul mot, « oui » ou « non ».
  choice: Répondez uniquement par la lettre de la bonne réponse.
  two_films: La première image est la radiographie précédente et la seconde est la radiographie actuelle.
reply:
  affirm: [oui]
  deny: [non]
  undecided: ['oui ou non']
  answer_is: ['(la )?(bonne )?réponse( correcte| finale| exacte)?( est)?', '\b(est|serait)( la)?']
  option: ["(l['’])?option", choix, lettre]
check:
  left: '\bgauches?\b'
  right: '\bdroite?s?\b'
  negation: '\b(non(?!\ssegment)|(?<!faux\s)(?<!ne\sva\s)(?-i:[Pp]as)|sans|jamais|ni|nie|aucune?)\b'
  implied_negation: '\b(ne|rien|hors|dehors|faute)\b | \bn[''’] | \b(absen|négati|incapa|imposs|indol|inconnu|exempt|libre|asympt|ineffica|empêch)\w*'
  decimal_mark: ','
  multipliers: {million: 1000000}
