name: Spanish
position: 3
script: Latin
prompt:
  yes_no: Responda con una sola palabra, «sí» o «no».
  choice: Responda solo con la letra de la opción correcta.
  two_films: La primera imagen es la radiografía previa y la segunda es la actual.
reply:
  affirm: ['s[ií]', 'sí (hay|existen?|es|son|están?|se|lo)\b.*']
  deny: ['no', 'no (hay|existe|lo es|lo está)']
  undecided: ['\bs[ií],? (o|ni) no\b']
  answer_is: ['respuesta( más)?( correcta| final| adecuada| probable)?( (es|sería))?( la)?', 'opción (correcta|más (adecuada|probable))( (es|sería))?( la)?']
  linking: ['(?<!no )\b(es|sería|con)( (la|el|una?))?\b', 'por (lo )?tanto']
  is_correct: ['es (la )?(opción |respuesta )?correcta']
  option: ['(la )?(opción|letra)']
  because: [porque, ya que, pues, dado que, debido a]
  and_or: ['y( la)?', 'o( la)?']
  refusal: ['lo siento', 'no (lo )?sé', 'no (puedo|se puede|es posible) (determinar|saber|decir|responder|ayudar|proporcionar)']
check:
  left: '\bizquierd'
  right: '\bderech'
  negation: '\b(no|sin(?!\sembargo)|nunca|ni|niega|ning\w+)\b'
  implied_negation: '\b(ausen|neg[aó]|incapa|impos|indol|desconoc|falta|carec|libre|fuera|nada|tampoco|asint)\w*'
  decimal_mark: ','
  multipliers: {millones: 1000000, millón: 1000000}
