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
  answer_is: ["(la |le |l['’])?(bonne |bon |meilleure? )?(réponse|option|choix|lettre)( correcte?| finale?| exacte?)?( est| serait)?( la lettre| la| l['’]option)?"]
