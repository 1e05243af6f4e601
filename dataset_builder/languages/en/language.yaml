# The keys are explained in docs/languages.md.
name: English
position: 1
script: Latin
prompt:
  yes_no: 'Reply with one word, "yes" or "no".'
  choice: Reply with only the letter of the correct option.
  two_films: The first image is the prior radiograph and the second is the current one.
reply:
  affirm: ['(so )?yes', 'yes (it|there|they|the|this|I)\b.*']
  deny: ['(so )?no', 'no (it|there|they|this)( is| are| does| do|[''’]s)( not?|n[''’]t)\b.*']
  undecided: ['yes,? (or|and|nor) no\b', '\bno,? or yes']
  answer_is:
    - '(?<!wrong )(?<!incorrect )answers?( to (the|this|your) question| here)?( (is|are|would be|should be|must be)( (most )?(likely|probably)| therefore)?|(?= ?[:=\n]))'
    - '^(final )?answer'
    - '(correct|best|right|final) (option|choice|letter|response)( is| would be)?'
    - '\bI( would|[''’]d)? (choose|select|pick|say|go with)'
  linking: ['\b(is|are|be|with|it[''’]s)( (most )?(likely|probably))?( an?| the)?\b', '\b(so|therefore|thus|hence)\b']
  is_correct: ['is (the )?(correct|right|best|answer|most (likely|appropriate))']
  option: [option, choice, letter]
  because: [because, since, as, given, due to, based on, but]
  and_or: [and, or]
  refusal: ['(sorry|I( am|[''’]m) (sorry|not sure)|I do(n[''’]t| not) know)', '(I|it)\b.{0,12}(not|n[''’]t|unable to|impossible to).{0,12} (determined?|tell|say|answer(ed)?|help|assist|diagnose|provide)\b']
check:
  left: '\bleft\b(?!\s(the|untreated|shift|anterior\sdescending)) | (?-i:\bL)(?=\s(side|lung))'
  right: '\bright\b(?!.(after|away|before|handed)) | (?-i:\bR)(?=\s(side|lung|vertebral))'
  negation: '\b(no(?!\.\s?\d)|not(?!\sonly)|(?<!and\s)without|never|neither|nor|none|cannot|den(y|ies|ied))\b | n[''’]t\b'
  implied_negation: >-
    \b(non|nothing|without|un(?!der|til|it)|a(cellul|febr|sympt|typ|gangl|nur|symm)|absen|in(ab|ad|ap|co|su|vol|tact)
    |irre|imposs|false|lack|fail|free|negativ|except|refus|rules?\sout|reject|only|asthen|adynam|prevent|spar[ei]|plain|weakness|over.the.counter)\w*
    | \wless\b
  multipliers: {million: 1000000, thousand: 1000}
  number_words:
    0: 'zero|nulli\w+|midnight'
    1: 'one|once|first|single|an?|per|every|each|daily|primary|primi\w+|uni\w+|mono\w+|january'
    2: 'two|twice|second\w*|both|double|pair|couple|bi\w+|february'
    3: 'three|third|tertiary|tri\w+|march'
    4: 'four|fourth|quadr\w+|april'
    5: 'five|fifth|may'
    6: 'six|sixth|june'
    7: 'seven|seventh|july'
    8: 'eight|eighth|august'
    9: 'nine|ninth|september'
    10: 'ten|tenth|october'
    11: 'eleven|eleventh|november'
    12: 'twelve|twelfth|december|noon'
    15: 'fifteen'
    20: 'twenty'
    30: 'thirty|half'
