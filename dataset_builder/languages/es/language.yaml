name: Spanish
position: 3
script: Latin
prompt:
  yes_no: Responda con una sola palabra, «sí» o «no».
  choice: Responda solo con la letra de la opción correcta.
  two_films: La primera imagen es la radiografía previa y la segunda es la actual.
reply:
  affirm: ['s[ií]', 'sí (hay|existen?|es|son|están?) .*', sí hay]
  deny: ['no', no hay]
  undecided: ['s[ií] o no']
  answer_is: ['(la )?respuesta( correcta| final)?( es)?', '\b(es|sería)( la)?']
  option: [opción, letra, la opción]
check:
  left: '\bizquierd'
  right: '\bderech'
  negation: '\b(no|sin(?!\sembargo)|nunca|ni|niega|ning\w+)\b'
  implied_negation: '\b(ausen|neg[aó]|incapa|impos|indol|desconoc|falta|carec|libre|fuera|nada|tampoco|asint)\w*'
  decimal_mark: ','
  multipliers: {millones: 1000000, millón: 1000000}
