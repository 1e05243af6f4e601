name: Japanese
position: 5
script: Han Hiragana Katakana
spaces_between_words: false
prompt:
  yes_no: 「はい」か「いいえ」の一語で答えてください。
  choice: 正しい選択肢の記号だけを答えてください。
  two_films: 1枚目は前回のX線写真、2枚目は今回のX線写真です。
reply:
  affirm: [はい, ええ, そうです, あります, ある, あり, 認められます, 見えます]
  deny: [いいえ, いえ, 違います, ありません, ない, なし, 認められません, 見えません]
  undecided: ['はいかいいえ']
  answer_is: ['(正解|正答|答え|回答|解答)は?、?', 'は、?']
  option: [選択肢]
  closing: [です, である]
check:
  left: 左
  right: 右
  negation: '((?<!ので)はない|認めない|ありません|認められない|認められません)'
  implied_negation: 'ない|なかっ|なく|なし|ません|[ずぬ無非不未否]|陰性|消失|欠|困難|いいえ|なけれ|単純|裸眼|久しぶり'
  multipliers: {万: 10000, 百万: 1000000, 億: 100000000}
