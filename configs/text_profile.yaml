description: Word counts and a byte histogram, from one read of the text
source:
  type: text
  paths: [../samples/text]
stages:
  counts: {type: word_count}
  histogram: {type: histogram}
