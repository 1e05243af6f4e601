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
  answer_is: ['(la )?(bonne )?réponse( correcte| finale| exacte)?( est)?', '\b(est|serait)( la)?']
  option: ["(l['’])?option", choix, lettre]
