name: Chinese
position: 2
script: Han
spaces_between_words: false
prompt:
  yes_no: 请只回答“是”或“否”。
  choice: 请只回答正确选项的字母。
  two_films: 第一张图像是前次X线片，第二张是本次X线片。
reply:
  affirm: ['是的?', '有的?', '对的?', 存在, 可见, 可以, 能]
  deny: [否, 不, '不是的?', '没有的?', 无, 不对, 不存在, 未见, 不可见]
  undecided: ['是或否']
  answer_is: ['(正确|最终|最佳)?的?(答案|回答)(应该|应)?(是|为|选)?', '(正确|最佳)的?选项(是|为)?', '(故|应)?选择?']
  option: [选项]
check:
  left: 左
  right: 右
  negation: '没有 | 未见 | 未闻及 | 未触及 | 否认 | 无(?=明显|异常|其他|特殊)'
  implied_negation: '[无不未非没勿别]|否(?<!是否)(?<!能否)(?<!可否)|阴性|缺|消失|难以|平扫|裸眼'
  multipliers: {万: 10000, 百万: 1000000, 亿: 100000000, 千: 1000}
